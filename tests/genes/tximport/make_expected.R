# Writes simulated files and tximport's results for them. Run from this folder: Rscript make_expected.R
library(tximport)
set.seed(1)

save_table <- function(x, name) write.table(x, gzfile(name), sep = "\t", row.names = FALSE, quote = FALSE)

# Isoforms that switch, genes that some or all samples lack, and transcripts with no gene.
n <- 150
ids <- sprintf("ENST9%010d.%d", sample(n), sample(3, n, TRUE))
genes <- sprintf("GENE%02d", sample(50, n, TRUE))
full <- sample(300:6000, n)
tx2gene <- data.frame(tx = ids, gene = genes)[-(1:6), ]
save_table(tx2gene, "tx2gene.tsv.gz")
samples <- paste0("s", 1:4)
for (name in samples) {
  effective <- round(full - runif(n, 150, 250), 3)
  reads <- round(rlnorm(n, 4, 2) * (runif(n) > 0.4) * (genes != "GENE07"), 3)
  tpm <- round(1e6 * reads / effective / sum(reads / effective), 6)
  save_table(
    data.frame(Name = ids, Length = full, EffectiveLength = effective, TPM = tpm, NumReads = reads),
    paste0(name, ".sf.gz")
  )
}
files <- setNames(paste0(samples, ".sf.gz"), samples)
for (scaling in c("no", "lengthScaledTPM")) {
  counts <- tximport(files, "salmon", tx2gene = tx2gene, countsFromAbundance = scaling, dropInfReps = TRUE)$counts
  save_table(data.frame(gene = rownames(counts), signif(counts, 12)), paste0(scaling, ".tsv.gz"))
}
writeLines(c(R.version.string, paste("tximport", packageVersion("tximport"))), "versions.txt")
