"""Intervals and tests. Outcomes have a row for each trial and a column for each measure or simulation.

Nothing here knows about studies. What cannot be estimated is NaN.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from navstudy.statistics.sample import Floats, Sample
from navstudy.statistics.variance import Combination

ALPHA = 0.05
NO_VARIANCE = 1e-20  # below this, a variance is rounding error


@dataclass(frozen=True)
class Bounds:
    """The values that a measure can take. For columns that differ, an array with one for each."""

    low: float | Floats = 0.0
    high: float | Floats = math.inf


RATE = Bounds(0.0, 1.0)
INTERACTION = (1, -1, -1, 1)  # the fourth mean less the third, less the same difference of the first two


@dataclass(frozen=True)
class Intervals:
    value: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True)
class Differences(Intervals):
    se: Floats
    df: Floats
    p: Floats


def means(sample: Sample, outcomes: Floats, bounds: Bounds) -> Intervals:
    """The mean of all the trials, whatever their conditions, with a 95% interval that stays inside the bounds."""
    mean = Combination(Sample(sample.participant, sample.route, np.zeros_like(sample.condition)), [1])
    value = outcomes.mean(axis=0)
    if not mean.estimable:
        return Intervals(value, value * np.nan, value * np.nan)
    variance, df = mean.variance(outcomes)
    variance = np.maximum(variance, outcomes.var(axis=0, ddof=1) / len(sample))  # clustering never adds information
    varies, t = variance > NO_VARIANCE, _critical(df)
    above, width = value - bounds.low, np.subtract(bounds.high, bounds.low)
    with np.errstate(all="ignore"):
        # Wilson's interval, at the number of independent trials that would give this variance. If every trial came
        # out the same, that number is unknown, and is taken to be the number of participants or routes.
        share = above / width
        size = np.where(varies, above * (width - above) / variance, min(len(sample.participants), len(sample.routes)))
        pull = np.where(varies, t, _critical(np.inf)) ** 2 / size
        reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
        wilson = [width * (share + pull / 2 + sign * reach) / (1 + pull) for sign in (-1, 1)]
        # Without a ceiling, measures are skewed, and the interval is symmetric in the logarithm.
        factor = np.where(varies, np.exp(t * np.sqrt(variance) / above), np.nan)
        low, high = bounds.low + np.where(np.isfinite(width), wilson, [above / factor, above * factor])
    return Intervals(value, low.clip(bounds.low, value), high.clip(value, bounds.high))


class Comparison:
    """The second condition's mean less the first's, by the order of their labels.

    With `signs`, one for each condition of the sample, it is any sum and difference of means: see INTERACTION.
    """

    def __init__(self, sample: Sample, signs: Sequence[int] = (-1, 1)) -> None:
        self._difference, self._signs = Combination(sample, signs), np.array(signs)
        parts = [sample.conditions.codes == code for code in range(len(signs))]
        units = [[len(np.unique(labels[part])) for labels in (sample.participant, sample.route)] for part in parts]
        self._units = np.min(units, axis=1, keepdims=True)

    def __call__(self, outcomes: Floats, bounds: Bounds) -> Differences:
        from scipy.special import stdtr

        levels = self._difference.sample.conditions.means(outcomes)
        value = (self._signs[:, None] * levels).sum(axis=0)
        if not self._difference.estimable:
            return Differences(value, *[value * np.nan] * 5)
        variance, df = self._difference.variance(outcomes)
        varies, width = variance > NO_VARIANCE, np.subtract(bounds.high, bounds.low)
        with np.errstate(invalid="ignore"):
            # With no variation to go on, a measure with a ceiling takes Agresti and Caffo's variance for two rates.
            shares = ((levels - bounds.low) / width * self._units + 1) / (self._units + 2)
            assumed = np.where(
                np.isfinite(width), width**2 * (shares * (1 - shares) / (self._units + 2)).sum(0), np.nan
            )
        se = np.sqrt(np.where(varies, variance, assumed))
        df = np.where(varies, df, self._units.min() - 1) + se * 0
        reach = width * len(self._signs) / 2
        low, high = (np.clip(value + sign * _critical(df) * se, -reach, reach) for sign in (-1, 1))
        return Differences(value, low, high, se, df, 2 * stdtr(df, -np.abs(value) / se))


def equivalence_p(value: Floats, se: Floats, df: Floats, margin: float) -> Floats:
    """Schuirmann's two one-sided tests. A small p says that the true difference is within `margin` of zero."""
    from scipy.special import stdtr

    return np.asarray(stdtr(df, (np.abs(value) - margin) / se))


def holm(p_values: ArrayLike) -> Floats:
    """Adjusted so that the chance of any false positive in the family is at most the level. NaN is not a test."""
    p = np.asarray(p_values, dtype=float)
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full_like(p, np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted


def _critical(df: float | Floats) -> Floats:
    from scipy.special import stdtrit

    return stdtrit(df, 1 - ALPHA / 2)
