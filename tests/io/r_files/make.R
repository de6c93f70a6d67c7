# Writes this folder's files, all of simulated data: `Rscript make.R`, from within the folder.
# Made with R 4.2, Bioconductor 3.16 and SeuratObject 4.1. make_seurat5.R writes the rest.
suppressMessages({
  library(DESeq2)
  library(edgeR)
  library(SingleCellExperiment)
  library(SeuratObject)
  library(Matrix)
})
set.seed(1)
keep <- function(x, name) saveRDS(x, paste0(name, ".rds"), compress = "xz")

# Six samples. GENE1 to GENE10, the targets of one regulator, are fourfold up when treated.
samples <- data.frame(
  condition = factor(rep(c("untreated", "treated"), each = 3), c("untreated", "treated")),
  age = c(31L, 45L, 52L, 38L, NA, 60L),
  row.names = paste0("s", 1:6)
)
means <- outer(2^runif(60, 6, 10), rep(1, 6))
means[1:10, 4:6] <- 4 * means[1:10, 4:6]
counts <- matrix(as.integer(rnbinom(360, mu = means, size = 50)), 60)
dimnames(counts) <- list(paste0("GENE", 1:60), rownames(samples))
genes <- data.frame(symbol = paste0("Sym", 1:60), row.names = rownames(counts))
write.csv(counts, "counts.csv")

saveRDS(counts, "matrix.rds")
saveRDS(as.data.frame(counts), "frame.rds", compress = "bzip2", version = 2)
saveRDS(tibble::as_tibble(counts, rownames = "gene"), "tibble.rds", compress = FALSE)
save(counts, samples, genes, file = "workspace.rda")
keep(list(counts = counts, samples = samples), "list")
keep(SummarizedExperiment(list(logs = log2(counts), counts = counts), genes, colData = samples), "se")
keep(DGEList(counts, samples = samples, genes = genes), "dgelist")
keep(ExpressionSet(counts + 0, AnnotatedDataFrame(samples), AnnotatedDataFrame(genes)), "eset")
dds <- DESeq(DESeqDataSetFromMatrix(counts, samples, ~condition), fitType = "mean", quiet = TRUE)
keep(dds, "dds")
keep(results(dds), "results")
write.csv(results(dds), "results.csv")
keep(as.matrix(results(dds)), "results_matrix")
keep(t(counts), "turned")
keep(unname(counts), "nameless")
saveRDS(counts[1:2, ], "ascii.rds", ascii = TRUE)

latin <- iconv("Zo\u00eb", "UTF-8", "latin1")
columns <- data.frame(
  sequence = 1:3, deferred = as.character(c(1.5, NA, 3)), sorted = sort(c(3, 1, 2)),
  text = c(latin, "\u03b2 cell", NA), na = c("NA", "", "nine char"), flag = c(TRUE, NA, FALSE),
  grade = factor(c("low", NA, "high"), c("low", "high"), ordered = TRUE),
  day = as.Date(c("2020-02-29", NA, "1969-12-31"))
)
columns$nested <- list(1, "a", NULL)
attr(columns, "code") <- list(compiler::cmpfun(function(x) for (i in x) stop("run")), sum, y ~ x)
keep(columns, "columns")
keep(DataFrame(run = Rle(c("a", "a", "b")), row.names = c("x", "y", "z")), "dataframe")

# Twenty cells of two donors, with antibodies beside the RNA.
cells <- matrix(rpois(600, 1), 30, dimnames = list(paste0("GENE", 1:30), paste0("cell", 1:20)))
write.csv(cells, "cells.csv")
cells <- as(cells, "CsparseMatrix")
about <- data.frame(donor = rep(c("a", "b"), 10), row.names = colnames(cells))
umap <- matrix(1:40 / 2, 20, dimnames = list(colnames(cells), c("UMAP_1", "UMAP_2")))
keep(cells, "sparse")
keep(as(cells, "TsparseMatrix"), "triplets")
sce <- SingleCellExperiment(
  list(logcounts = log1p(cells), counts = cells, later = DelayedArray::DelayedArray(cells)),
  colData = about, reducedDims = list(UMAP = umap)
)
keep(sce, "sce")
seurat <- CreateSeuratObject(cells, meta.data = about)
seurat[["ADT"]] <- CreateAssayObject(cells[1:3, ] * 100)
seurat[["umap"]] <- CreateDimReducObject(umap, key = "UMAP_", assay = "RNA")
DefaultAssay(seurat) <- "ADT"
save(seurat, file = "seurat4.rda", compress = "xz")
