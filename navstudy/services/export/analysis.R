# The usual mixed models for this study, fitted with lme4. Run it in the export's folder:
#
#   Rscript analysis.R [MEASURE ...]
#
# Each has random intercepts for participants and routes, and every uncorrelated slope that the design allows. A measure
# that is 0 or 1 gets a logistic model, whose effects are in log-odds. navstudy's own tests use no model, so these
# numbers are a second opinion on them, and will be close but not equal. With few routes, these p-values run too small.

# SETTINGS

suppressPackageStartupMessages(library(lme4))
invisible(suppressWarnings(suppressPackageStartupMessages(require(lmerTest, quietly = TRUE))))  # adds p-values to the linear models

rows <- read.csv("measures.csv", encoding = "UTF-8", na.strings = "", colClasses = c(participant = "character", condition = "character"))
rows$condition <- sub("^'([-=+@])", "\\1", rows$condition)  # the CSV guards such names against spreadsheets
rows$condition <- droplevels(factor(rows$condition, conditions))
if ("simulated" %in% names(rows)) cat("SIMULATED participants, not people\n")
if (length(commandArgs(TRUE))) measures <- commandArgs(TRUE)

fit <- function(data) {
  x <- 1 * outer(as.integer(data$condition), seq_along(levels(data$condition))[-1], "==")
  paired <- anyDuplicated(data[c("participant", "trial")]) > 0
  if (paired) {  # two sources side by side: the first one's win above a half, by which two they were
    first <- !duplicated(data[c("participant", "trial")])
    x <- (x[first, , drop = FALSE] - x[!first, , drop = FALSE]) / 2  # so that an effect is a gap in win rates
    data <- transform(data[first, ], y = y - 0.5)
  } else {
    x <- scale(x, scale = FALSE)
  }
  slopes <- sprintf("x%d", seq_len(ncol(x)))
  data[slopes] <- as.data.frame(x)
  random <- function(group) {
    repeats <- anyDuplicated(data[c(group, if (!paired) "condition")]) > 0
    varies <- paired || any(rowSums(table(data[[group]], data$condition) > 0) > 1)
    if (!anyDuplicated(data[[group]]) || length(unique(data[[group]])) < 2) return(NULL)
    sprintf("(%s || %s)", paste(c(if (paired) 0 else 1, if (repeats && varies) slopes), collapse = " + "), group)
  }
  terms <- sub("(1 || ", "(1 | ", c("1", slopes, random("participant"), random("route")), fixed = TRUE)
  model <- reformulate(terms, "y")
  cat(deparse(model, 500), "\n")
  binary <- !paired && all(data$y %in% 0:1)
  fitted <- if (!length(findbars(model))) {
    glm(model, if (binary) binomial else gaussian, data)
  } else if (binary) {
    glmer(model, data, binomial)
  } else {
    lmer(model, data)
  }
  table <- coef(summary(fitted))
  names <- c(if (paired) "first place" else "mean", paste(levels(data$condition)[-1], "-", levels(data$condition)[1]))
  rownames(table) <- names[match(rownames(table), c("(Intercept)", slopes))]
  printCoefmat(table, digits = 4, signif.stars = FALSE)
}

for (measure in measures) {
  cat("\n==", measure, "==\n")
  data <- droplevels(transform(rows, y = rows[[measure]])[!is.na(rows[[measure]]), ])
  tryCatch(fit(data), error = function(error) cat("Not fitted:", conditionMessage(error), "\n"))
}
