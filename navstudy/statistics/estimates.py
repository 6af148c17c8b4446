"""Inference for a table of measures with gaps in it, as plain numbers. What cannot be estimated is None."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from navstudy.statistics.inference import ALPHA, Bounds, Comparison, holm, means
from navstudy.statistics.measures import Measure
from navstudy.statistics.sample import Floats, Sample


@dataclass(frozen=True)
class Estimate:
    n: int = 0  # the trials in which it was recorded
    mean: float | None = None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Contrast:
    """`condition` less `baseline`. The interval and `p` are for this contrast alone."""

    measure: str
    condition: str
    baseline: str
    difference: float | None
    low: float | None
    high: float | None
    se: float | None
    df: float | None
    p: float | None
    p_adjusted: float | None  # by Holm's method, over the pairs of conditions in this measure
    significant: bool


def estimate(sample: Sample, values: Floats, measures: Sequence[Measure]) -> dict[str, Estimate]:
    """`values` has a row for each trial and a column for each measure, with NaN where nothing was recorded."""
    found = {measure.key: Estimate() for measure in measures}
    for rows, columns, bounds in _complete_parts(values, measures):
        intervals = means(sample[rows], values[rows][:, columns], bounds)
        for column, *numbers in zip(columns, intervals.value, intervals.low, intervals.high, strict=True):
            found[measures[column].key] = Estimate(int(rows.sum()), *map(_plain, numbers))
    return found


def contrast(sample: Sample, values: Floats, measures: Sequence[Measure], names: Sequence[str]) -> list[Contrast]:
    """Each later condition against each earlier one, in every measure that both have. `names` is indexed by label."""
    families: dict[int, list[tuple[str, str, list[float]]]] = defaultdict(list)
    for first, second in combinations(np.unique(sample.condition), 2):
        both = np.isin(sample.condition, (first, second))
        for rows, columns, bounds in _complete_parts(values[both], measures):
            if len((pair := sample[both][rows]).conditions) == 2:
                d = Comparison(pair)(values[both][rows][:, columns], bounds)
                for column, *numbers in zip(columns, d.value, d.low, d.high, d.se, d.df, d.p, strict=True):
                    families[column].append((names[second], names[first], numbers))
    contrasts = []
    for column, family in sorted(families.items()):
        adjusted = holm([numbers[-1] for _, _, numbers in family])
        for (condition, baseline, numbers), corrected in zip(family, adjusted, strict=True):
            difference, low, high, se, df, p = map(_plain, numbers)
            verdict = _plain(corrected), bool(corrected < ALPHA)
            contrasts.append(
                Contrast(measures[column].key, condition, baseline, difference, low, high, se, df, p, *verdict)
            )
    return contrasts


def _complete_parts(values: Floats, measures: Sequence[Measure]) -> Iterator[tuple[NDArray, list[int], Bounds]]:
    """Measures that were recorded in the same trials share the work on the design."""
    recorded = ~np.isnan(values)
    groups: dict[bytes, list[int]] = defaultdict(list)
    for column in np.flatnonzero(recorded.any(axis=0)).tolist():
        groups[recorded[:, column].tobytes()].append(column)
    for columns in groups.values():
        ends = np.array([(measures[column].low, measures[column].high) for column in columns], dtype=float)
        yield recorded[:, columns[0]], columns, Bounds(*ends.T)


def _plain(number: float) -> float | None:
    return float(number) if math.isfinite(number) else None
