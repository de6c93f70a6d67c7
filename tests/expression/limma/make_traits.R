# Writes a simulated cohort, with limma's slopes and coxph's score tests. Run from this folder: Rscript make_traits.R
library(limma)
library(survival)
set.seed(3)

save_table <- function(x, name) {
  write.table(x, gzfile(paste0(name, ".tsv.gz")), sep = "\t", row.names = FALSE, quote = FALSE)
}

# Follow-up is in whole months, so that events are tied. Some traits and some values are missing.
n <- 150
sheet <- data.frame(
  sample = sprintf("s%03d", 1:n), arm = sample(c("a", "b"), n, TRUE), batch = sample(c("x", "y", "z"), n, TRUE),
  age = round(rnorm(n, 60, 10), 1), dose = signif(rlnorm(n), 3), grade = sample(c("low", "mid", "high"), n, TRUE),
  precision = round(runif(n, 0.3, 2), 2)
)
risk <- rnorm(n)
death <- rexp(n, exp(0.5 * risk + 0.03 * (sheet$age - 60)) / 80)
end <- runif(n, 10, 80)
sheet$months <- ceiling(pmin(death, end))
sheet$died <- as.integer(death < end)
step <- match(sheet$grade, c("low", "mid", "high"))

genes <- 60
causes <- scale(cbind(risk, sheet$age, log2(sheet$dose), step, sheet$batch == "x"))
values <- matrix(rnorm(genes * 5, 0, 0.25), genes) %*% t(causes)
values <- round(8 + values + rnorm(length(values)) * 0.5 * sqrt(8 / rchisq(genes, 8)), 2)
values[1:10, ][sample(10 * n, 150)] <- NA
colnames(values) <- sheet$sample
sheet$grade[c(3, 40, 77)] <- step[c(3, 40, 77)] <- NA
sheet$months[c(5, 90)] <- NA
save_table(sheet, "traits_sheet")
save_table(values, "traits_input")

slopes <- function(formula, term, name, rows = TRUE, weights = NULL) {
  design <- model.matrix(formula, cbind(sheet, step)[rows, ])
  fit <- eBayes(lmFit(values[, as.integer(rownames(design))], design, weights = weights))
  table <- cbind(fit$coefficients[, term], fit$t[, term])
  colnames(table) <- paste(name, c("slope", "t"))
  table
}
save_table(signif(cbind(
  slopes(~ age + batch, "age", "age"),
  slopes(~ log2(dose) + age + batch, "log2(dose)", "dose"),
  slopes(~ step + age + batch, "step", "grade"),
  slopes(~ age + batch, "age", "weighted", weights = sheet$precision),
  slopes(~ dose + age + batch, "dose", "within", sheet$arm == "b"),
  slopes(~ dose * arm + age + batch, "dose:armb", "between")
), 11), "traits_slopes")

# The score test for adding each complete gene to a model of age and batch.
known <- !is.na(sheet$months)
null <- coxph(Surv(months, died) ~ age + batch, sheet[known, ], control = coxph.control(eps = 1e-11))
scores <- t(apply(values[-(1:10), known], 1, function(gene) {
  fit <- coxph(Surv(months, died) ~ gene + age + batch, sheet[known, ], init = c(0, coef(null)), iter.max = 0)
  score <- sum(residuals(fit, "score")[, "gene"])
  c(score = score, z = sign(score) * sqrt(fit$score))
}))
save_table(signif(scores, 11), "traits_scores")
save_table(data.frame(martingale = signif(residuals(null), 11)), "traits_residuals")
writeLines(c(R.version.string, paste(c("limma", "survival"), sapply(c("limma", "survival"), function(p) format(packageVersion(p))))), "traits_versions.txt")
