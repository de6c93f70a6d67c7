# Writes simulated studies with blocks, and limma's results. Run from this folder: Rscript make_designs.R
library(limma)
set.seed(2)

save_table <- function(x, name) {
  write.table(x, gzfile(paste0(name, ".tsv.gz")), sep = "\t", row.names = FALSE, quote = FALSE)
}

# Two factors in five donors, with three samples lost, two batches, a covariate and missing values.
sheet <- expand.grid(genotype = c("wt", "ko"), treatment = c("mock", "drug"), donor = 1:5)[-c(2, 7, 16), ]
sheet$batch <- sample(c("x", "y"), nrow(sheet), replace = TRUE)
sheet$rin <- round(runif(nrow(sheet), 6, 10), 1)
sheet$sample <- paste0("s", seq_len(nrow(sheet)))
group <- factor(paste(sheet$genotype, sheet$treatment, sep = "_"), c("wt_mock", "ko_mock", "wt_drug", "ko_drug"))
blocks <- model.matrix(~ factor(donor) + batch + rin, sheet)[, -1]
design <- cbind(model.matrix(~group), blocks)

n <- 300
values <- matrix(rnorm(n * ncol(design), 0, 0.5), n) %*% t(design)
values <- round(8 + values + rnorm(length(values)) * 0.3 * sqrt(5 / rchisq(n, 5)), 3)
values[sample(length(values), 250)] <- NA
values[1, sheet$donor == 3] <- NA
colnames(values) <- sheet$sample
save_table(sheet, "designs_sheet")
save_table(values, "designs_input")

# Each contrast is a coefficient, since contrasts.fit only approximates with missing values.
results <- function(design, coefficient, name) {
  fit <- suppressWarnings(eBayes(lmFit(values, design)))
  t <- fit$coefficients[, coefficient] / fit$stdev.unscaled[, coefficient] / fit$sigma
  ordinary <- 2 * pt(-abs(t), fit$df.residual)
  table <- cbind(fit$coefficients[, coefficient], fit$t[, coefficient], ordinary, fit$p.value[, coefficient])
  colnames(table) <- paste(name, c("difference", "t", "ordinary", "moderated"))
  table
}
crossed <- cbind(model.matrix(~ genotype * treatment, sheet), blocks)
save_table(signif(cbind(
  results(design, "groupwt_drug", "wt_drug"),
  results(design, "groupko_drug", "ko_drug"),
  results(crossed, "genotypeko:treatmentdrug", "interaction")
), 11), "designs_tests")
