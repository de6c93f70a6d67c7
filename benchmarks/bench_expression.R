# The peer of bench_expression.py: the same steps with GEOquery and limma.
suppressMessages({
  library(GEOquery)
  library(limma)
  series <- getGEO(filename = "GSE0_series_matrix.txt.gz", getGPL = FALSE)
})
annotation <- read.delim("GPL0.annot.gz", skip = 4, comment.char = "!")
condition <- series[["treatment:ch1"]]
time <- series[["time:ch1"]]

values <- log2(exprs(series))
for (point in unique(time)) {
  values[, time == point] <- normalizeCyclicLoess(values[, time == point], method = "fast")
}
values <- normalizeQuantiles(values)

symbol <- annotation$Gene.symbol[match(rownames(values), annotation$ID)]
best <- order(rowSums(is.na(values)), -rowMeans(values, na.rm = TRUE))
best <- best[symbol[best] != "" & !grepl("///", symbol[best], fixed = TRUE)]
best <- best[!duplicated(symbol[best])]
values <- values[best, ]
rownames(values) <- symbol[best]

group <- relevel(factor(paste(condition, time, sep = "_")), "control_0h")
design <- model.matrix(~group)
colnames(design) <- levels(group)
fit <- suppressWarnings(eBayes(lmFit(values, design)[, -1]))
hits <- abs(fit$coefficients) > log2(1.5) & apply(fit$p.value, 2, p.adjust, "BH") < 0.05
times <- rowsum(t(hits) * 1, sub("_.*", "", colnames(hits)), na.rm = TRUE)
ratios <- round(fit$coefficients[colSums(times >= 3) > 0, ], 6)
write.table(ratios, "peer.tsv", sep = "\t", quote = FALSE, col.names = NA)
