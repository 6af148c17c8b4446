"""Strengths from paired comparisons (Bradley and Terry, 1952)."""

import numpy as np

from navstudy.statistics.estimates import Estimate
from navstudy.statistics.inference import ALPHA
from navstudy.statistics.sample import Codes, Floats, Sample
from navstudy.statistics.variance import Combination

PRIOR_SD = 5.0  # so wide that it only keeps a source that never loses finite
MOST_STEPS = 100


def bradley_terry(sample: Sample, second: Codes, scores: Floats) -> dict[int, Estimate]:
    """Each source's strength in log-odds, by its label. The strengths average 0.

    In each trial `sample.condition` meets `second`, and scores 1 for a win, 0.5 for a tie and 0 for a loss.
    """
    from scipy.special import expit, stdtrit

    sources, codes = np.unique([sample.condition, second], return_inverse=True)
    one_hot = np.eye(len(sources))[codes.reshape(2, -1)]
    design, strengths = one_hot[0] - one_hot[1], np.zeros(len(sources))  # (trials, sources)
    for _ in range(MOST_STEPS):  # Newton's method
        chances = expit(design @ strengths)
        inverse = np.linalg.inv(design.T * (chances * (1 - chances)) @ design + np.eye(len(sources)) / PRIOR_SD**2)
        step = inverse @ (design.T @ (scores - chances) - strengths / PRIOR_SD**2)
        strengths += step.clip(-1, 1)
        if np.abs(step).max() < 1e-10:
            break

    # To first order the error is the mean of the trials' influences, so it has the variance of any other mean here.
    mean = Combination(Sample(sample.participant, sample.route, np.zeros_like(second)), [1])
    counts = np.abs(design).sum(axis=0).astype(int).tolist()
    if not mean.estimable:
        return {int(s): Estimate(n, float(value)) for s, n, value in zip(sources, counts, strengths, strict=True)}
    influences = len(sample) * ((scores - chances)[:, None] * design) @ inverse
    variance, df = mean.variance(influences)
    # Clustering never adds information. Where every trial came out the same, only the model can say how much there is.
    independent = influences.var(axis=0, ddof=1) / len(sample)
    by_model = np.diag(inverse) - PRIOR_SD**2 / len(sources)  # less the part that only shifts them all
    one_sided = np.array([np.ptp((scores * column + (column < 0))[column != 0]) == 0 for column in design.T])
    variance = np.maximum(variance, np.where(one_sided, by_model, independent))
    df = np.where(one_sided, min(len(sample.participants), len(sample.routes)) - 1, df)
    reaches = stdtrit(df, 1 - ALPHA / 2) * np.sqrt(variance)
    return {
        int(source): Estimate(n, value, value - reach, value + reach)
        for source, n, value, reach in zip(sources, counts, strengths.tolist(), reaches.tolist(), strict=True)
    }
