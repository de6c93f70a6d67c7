# Seurat 5 objects of the simulated cells from make.R. Made with SeuratObject 5.
library(SeuratObject)
cells <- as(as.matrix(read.csv("cells.csv", row.names = 1)), "CsparseMatrix")
about <- data.frame(donor = rep(c("a", "b"), 10), row.names = colnames(cells))
seurat <- CreateSeuratObject(cells, meta.data = about)
seurat[["umap"]] <- CreateDimReducObject(
  matrix(1:40 / 2, 20, dimnames = list(colnames(cells), c("UMAP_1", "UMAP_2"))),
  key = "UMAP_", assay = "RNA"
)
saveRDS(seurat, "seurat5.rds", compress = "xz")
seurat[["RNA"]] <- split(seurat[["RNA"]], f = seurat$donor)
saveRDS(seurat, "seurat5_split.rds", compress = "xz")
