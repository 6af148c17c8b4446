"""Measures of yes-or-no decisions and of probabilities."""

import math

import numpy as np
from numpy.typing import NDArray


def share(part: float | np.integer, whole: float | np.integer) -> float:
    """NaN where there is nothing to take a share of."""
    return float(part / whole) if whole else math.nan


def f1(truth: NDArray, flagged: NDArray) -> float:
    return share(2 * (truth & flagged).sum(), truth.sum() + flagged.sum())


def macro_f1(truth: NDArray, flagged: NDArray) -> NDArray:
    """Over the last axis. A class that neither side uses is left out, as scikit-learn leaves it."""
    both = np.stack([(truth & flagged).sum(-1), (~truth & ~flagged).sum(-1)])
    counted = 2 * both + (truth != flagged).sum(-1)
    return (2 * both / counted.clip(1)).sum(0) / (counted > 0).sum(0)


def auc(truth: NDArray, scores: NDArray) -> float:
    """The chance that a positive outscores a negative, with ties counting half."""
    negatives = np.sort(scores[~truth])
    below = sum(np.searchsorted(negatives, scores[truth], side).sum() for side in ("left", "right")) / 2
    return share(below, truth.sum() * len(negatives))


def calibration_error(truth: NDArray, probabilities: NDArray, bins: int = 10) -> float:
    """The mean gap between probability and frequency, over bins of equal width."""
    gaps = np.bincount((probabilities * bins).astype(int).clip(0, bins - 1), probabilities - truth)
    return share(np.abs(gaps).sum(), len(truth))
