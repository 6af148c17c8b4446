# Fits the usual mixed model to each study in a CSV of study, participant, route, condition (0 or 1) and y.
# Prints a line for each: the effect, its 95% interval and p. For a y of 0 and 1 these are Wald's, in log-odds.
suppressPackageStartupMessages(library(lmerTest))
arguments <- commandArgs(trailingOnly = TRUE)
trials <- read.csv(arguments[1])
trials$x <- trials$condition - 0.5
model <- as.formula(arguments[2])
for (study in split(trials, trials$study)) {
  binary <- all(study$y %in% 0:1)
  fit <- suppressMessages(suppressWarnings(
    if (binary) glmer(model, study, binomial, control = glmerControl("nloptwrap", calc.derivs = FALSE))
    else lmer(model, study)
  ))
  row <- suppressWarnings(coef(summary(fit)))["x", ]
  reach <- row[["Std. Error"]] * if (binary) qnorm(0.975) else qt(0.975, row[["df"]])
  cat(row[["Estimate"]] + c(0, -reach, reach), row[[length(row)]], "\n")
}
