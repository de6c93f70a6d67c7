# Writes a simulated input and limma's results for it. Run from this folder: Rscript make_expected.R
library(limma)
set.seed(1)

save_table <- function(x, name) {
  write.table(signif(x, 11), gzfile(paste0(name, ".tsv.gz")), sep = "\t", row.names = FALSE, quote = FALSE)
}

# Skewed levels, curved biases, heavy-tailed noise, ties from rounding, and missing values.
n <- 1200
group <- factor(c("control", "a", "a", "b", "b", "b"), levels = c("control", "a", "b"))
level <- 3 + rgamma(n, 4, 1)
values <- sapply(seq_along(group), function(j) level + rnorm(1, 0, 0.4) * sin(level / 3) + rnorm(1))
values <- values + rnorm(length(values)) * 0.2 * sqrt(5 / rchisq(n, 5))
values[1:60, group == "a"] <- values[1:60, group == "a"] + 1.5
values <- round(values, 2)
values[sample(n, 40), 2] <- NA
values[sample(n, 200), 4] <- NA
values[100, c(2, 4, 5)] <- NA
values[101, 2:3] <- NA
colnames(values) <- paste0(group, seq_along(group))
save_table(values, "input")

save_table(normalizeQuantiles(values), "quantile")
save_table(normalizeCyclicLoess(values, method = "fast"), "loess")

fit <- lmFit(values, model.matrix(~group))[, -1]
ordinary <- 2 * pt(-abs(fit$coefficients / fit$stdev.unscaled / fit$sigma), fit$df.residual)
fit <- eBayes(fit)
tests <- cbind(fit$s2.post, fit$df.total, ordinary, fit$p.value, apply(fit$p.value, 2, p.adjust, "BH"))
colnames(tests) <- c("variance", "df", outer(c("a", "b"), c("ordinary", "moderated", "fdr"), paste, sep = "_"))
save_table(tests, "tests")

writeLines(c(R.version.string, paste("limma", packageVersion("limma"))), "versions.txt")
