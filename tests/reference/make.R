# Draws the small inputs in this folder, and writes R's answers for them to values.json.
# Run it from here with `Rscript make.R`. It needs pROC, ROCR and jsonlite.
suppressPackageStartupMessages({
  library(pROC)
  library(ROCR)
})
set.seed(1)

# Inputs are rounded, which makes ties, and are read back so that R sees just what the tests see.
stored <- function(name, table) {
  write.csv(table, name, row.names = FALSE, quote = FALSE)
  read.csv(name)
}
of_t <- function(test) {
  list(statistic = test$statistic, df = test$parameter, p = test$p.value,
       low = test$conf.int[1], high = test$conf.int[2])
}
of_chi2 <- function(test) list(statistic = test$statistic, df = test$parameter, p = test$p.value)
ends <- function(interval) list(low = interval[1], high = interval[length(interval)])
for_each <- function(names, answer) sapply(names, answer, simplify = FALSE)
sides <- c("two-sided" = "two.sided", greater = "greater", less = "less")

# Three classifiers' probabilities: good, weak, and one with few distinct values.
n <- 120
y <- rbinom(n, 1, 0.35)
shared <- rnorm(n)
chance <- function(signal, digits) {
  pmin(pmax(round(plogis(signal * (y - 0.6) + 0.7 * shared + 0.7 * rnorm(n)), digits), 0.01), 0.99)
}
binary <- stored("binary.csv", data.frame(
  y, good = chance(2, 3), weak = chance(0.8, 2), coarse = chance(1.5, 1), fold = rep(1:6, 20)
))
models <- c("good", "weak", "coarse")
roc_of <- function(score, truth = binary$y) roc(truth, score, levels = 0:1, direction = "<")
right <- (binary[models] >= 0.5) == binary$y

of_scores <- for_each(models, function(model) {
  score <- binary[[model]]
  curve <- roc_of(score)
  ranked <- prediction(score, binary$y)
  points <- performance(ranked, "tpr", "fpr")
  precision <- performance(ranked, "prec", "rec")
  cost <- performance(ranked, "ecost")
  cost_x <- cost@x.values[[1]]
  cost_y <- cost@y.values[[1]]
  youden <- coords(curve, "best", best.method = "youden")
  odds <- qlogis(score)
  at_half <- function(name) {
    values <- performance(ranked, name)
    values@y.values[[1]][sum(values@x.values[[1]] >= 0.5)]
  }
  tight <- glm.control(epsilon = 1e-14)
  list(
    metrics = list(
      roc_auc = auc(curve)[1],
      partial_auc_raw = auc(curve, partial.auc = c(1, 0.8))[1],
      partial_auc = auc(curve, partial.auc = c(1, 0.8), partial.auc.correct = TRUE)[1],
      average_precision = sum(diff(precision@x.values[[1]]) * precision@y.values[[1]][-1]),
      cost_curve_area = sum(diff(cost_x) * (head(cost_y, -1) + tail(cost_y, -1)) / 2),
      log_loss = performance(ranked, "mxe")@y.values[[1]],
      brier = performance(ranked, "rmse")@y.values[[1]]^2
    ),
    at_half = lapply(list(accuracy = "acc", precision = "prec", recall = "rec", specificity = "spec",
                          npv = "npv", f1 = "f", mcc = "mat"), at_half),
    delong = ends(ci.auc(curve, method = "delong")),
    roc = list(x = points@x.values[[1]], y = points@y.values[[1]]),
    # ROCR starts at a recall of 0, where precision is undefined.
    precision_recall = list(x = precision@x.values[[1]][-1], y = precision@y.values[[1]][-1]),
    cost = list(x = cost_x, y = cost_y),
    youden = I(youden$threshold),
    calibration = list(
      slope = coef(glm(binary$y ~ odds, family = binomial, control = tight))[2],
      intercept = coef(glm(binary$y ~ offset(odds), family = binomial, control = tight))[1]
    ),
    wilson = ends(prop.test(sum(right[, model]), n, correct = FALSE)$conf.int),
    clopper_pearson = ends(binom.test(sum(right[, model]), n)$conf.int),
    binomial_p = lapply(sides, function(side) binom.test(sum(!right[, model]), n, 0.2, side)$p.value),
    auc_by_fold = unname(sapply(split(binary, binary$fold), function(part) auc(roc_of(part[[model]], part$y))))
  )
})

of_pairs <- for_each(combn(models, 2, paste, collapse = " "), function(pair) {
  a <- strsplit(pair, " ")[[1]][1]
  b <- strsplit(pair, " ")[[1]][2]
  delong <- roc.test(roc_of(binary[[a]]), roc_of(binary[[b]]), method = "delong", paired = TRUE)
  counts <- table(right[, a], right[, b])
  list(
    delong = c(list(statistic = delong$statistic, p = delong$p.value), ends(delong$conf.int)),
    mcnemar = list(
      exact = list(p = binom.test(c(counts[2, 1], counts[1, 2]))$p.value),
      chi2 = of_chi2(mcnemar.test(counts)),
      chi2_uncorrected = of_chi2(mcnemar.test(counts, correct = FALSE))
    ),
    brier_t = of_t(t.test((binary[[a]] - binary$y)^2, (binary[[b]] - binary$y)^2, paired = TRUE))
  )
})

# Three classes, with one model's probabilities.
kind <- sample(3, 60, replace = TRUE, prob = c(0.5, 0.3, 0.2))
support <- exp(1.2 * diag(3)[kind, ] + matrix(rnorm(180), 60))
shares <- round(support / rowSums(support), 4)
classes <- stored("classes.csv", data.frame(
  y = letters[kind], a = shares[, 1], b = shares[, 2], c = round(1 - shares[, 1] - shares[, 2], 4)
))
chances <- as.matrix(classes[-1])
confusion <- table(kind, max.col(chances, "first"))
by_chance <- sum(rowSums(confusion) * colSums(confusion)) / 60^2
of_classes <- list(
  roc_auc_ovo = auc(multiclass.roc(classes$y, chances))[1],
  roc_auc_ovr = mean(sapply(1:3, function(k) auc(roc_of(chances[, k], as.integer(kind == k))))),
  log_loss = -mean(log(chances[cbind(1:60, kind)])),
  brier = sum((chances - diag(3)[kind, ])^2) / 60,
  macro_precision = mean(diag(confusion) / colSums(confusion)),
  macro_recall = mean(diag(confusion) / rowSums(confusion)),
  macro_f1 = mean(2 * diag(confusion) / (rowSums(confusion) + colSums(confusion))),
  kappa = (sum(diag(confusion)) / 60 - by_chance) / (1 - by_chance)
)

# Four algorithms on 14 data sets. Whole numbers tie exactly; e and f have no ties.
level <- runif(14, 60, 90)
score <- function(lead, digits = 0) round(level + lead + rnorm(14, 0, 2), digits)
results <- stored("results.csv", data.frame(
  a = score(3), b = score(2), c = score(0), d = score(0), e = score(2, 4), f = score(0, 4)
))
tied <- as.matrix(results[1:4])
ranks <- t(apply(-tied, 1, rank))
pairs <- combn(colnames(tied), 2)
wilcoxon_p <- apply(pairs, 2, function(pair) {
  wilcox.test(tied[, pair[1]], tied[, pair[2]], paired = TRUE, exact = FALSE)$p.value
})
rank_z <- apply(pairs, 2, function(pair) abs(diff(colMeans(ranks)[pair]))) / sqrt(4 * 5 / (6 * 14))
by_ranks <- anova(lm(c(ranks) ~ factor(col(ranks)) + factor(row(ranks))))
of_results <- list(
  mean_ranks = as.list(colMeans(ranks)),
  friedman = of_chi2(friedman.test(tied)),
  # Iman and Davenport's F is that of a two-way analysis of variance of the ranks.
  iman_davenport = list(statistic = by_ranks$`F value`[1], p = by_ranks$`Pr(>F)`[1]),
  nemenyi_p = ptukey(rank_z * sqrt(2), 4, Inf, lower.tail = FALSE),
  critical_q = qtukey(0.95, 2:20, Inf) / sqrt(2),
  wilcoxon_p = wilcoxon_p,
  holm = p.adjust(wilcoxon_p, "holm"),
  sign_p = binom.test(c(sum(results$a > results$b), sum(results$a < results$b)))$p.value,
  by_side = lapply(sides, function(side) {
    exact <- wilcox.test(results$e, results$f, side, paired = TRUE, exact = TRUE, conf.int = TRUE)
    list(
      wilcoxon = c(list(statistic = exact$statistic, p = exact$p.value, effect = exact$estimate),
                   ends(exact$conf.int)),
      paired_t = of_t(t.test(results$e, results$f, side, paired = TRUE)),
      one_sample_t = of_t(t.test(results$e - 75, alternative = side))
    )
  })
)

# A regression, and the likelihoods of linear and logistic models.
x <- matrix(round(rnorm(120), 2), 40, dimnames = list(NULL, c("x1", "x2", "x3")))
numbers <- stored("numbers.csv", data.frame(y = round(5 + x[, 1] - 0.5 * x[, 2] + rnorm(40), 2), x))
criteria <- function(fit) list(log_likelihood = logLik(fit)[1], aic = AIC(fit), bic = BIC(fit))
line <- lm(y ~ ., numbers)
of_numbers <- list(
  linear = criteria(line),
  logistic = criteria(glm(y > 5 ~ ., binomial, numbers)),
  metrics = list(mse = mean(resid(line)^2), mae = mean(abs(resid(line))), r2 = summary(line)$r.squared,
                 median_absolute_error = median(abs(resid(line))), mape = mean(abs(resid(line) / numbers$y)))
)

versions <- sapply(c("base", "pROC", "ROCR"), function(name) format(packageVersion(name)))
jsonlite::write_json(
  list(versions = as.list(versions), scores = of_scores, pairs = of_pairs,
       # Cochran's Q is Friedman's statistic on zeros and ones.
       cochran_q = of_chi2(friedman.test(right + 0)),
       classes = of_classes, results = of_results, numbers = of_numbers),
  "values.json", auto_unbox = TRUE, digits = NA, pretty = TRUE, na = "null"
)
