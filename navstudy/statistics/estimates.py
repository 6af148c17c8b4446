"""Inference for a table of measures with gaps in it, as plain numbers. What cannot be estimated is None."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from navstudy.statistics.inference import ALPHA, INTERACTION, Bounds, Comparison, Differences, holm, means
from navstudy.statistics.measures import Measure
from navstudy.statistics.sample import Floats, Sample

Pair = tuple[int, int]  # the labels of a baseline and of the condition that is compared with it


@dataclass(frozen=True)
class Estimate:
    n: int = 0  # the trials in which it was recorded
    mean: float | None = None
    low: float | None = None
    high: float | None = None
    median: float | None = None  # only of a measure without a ceiling, since those are skewed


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
    p_adjusted: float | None  # by Holm's method, over the contrasts that were made in this measure
    significant: bool


def estimate(sample: Sample, values: Floats, measures: Sequence[Measure]) -> dict[str, Estimate]:
    """`values` has a row for each trial and a column for each measure, with NaN where nothing was recorded."""
    found = {measure.key: Estimate() for measure in measures}
    for rows, columns, bounds in _complete_parts(values, measures):
        intervals = means(sample[rows], values[rows][:, columns], bounds)
        for column, *numbers in zip(columns, intervals.value, intervals.low, intervals.high, strict=True):
            median = math.nan if math.isfinite(measures[column].high) else np.median(values[rows, column])
            found[measures[column].key] = Estimate(int(rows.sum()), *map(_plain, [*numbers, median]))
    return found


def contrast(
    sample: Sample,
    values: Floats,
    measures: Sequence[Measure],
    names: Sequence[str],
    pairs: Sequence[Pair] | None = None,
) -> list[Contrast]:
    """The pairs, or else each later condition against each earlier one, in every measure that both have.

    `names` is indexed by label.
    """
    families: dict[int, list[tuple[str, str, list[float]]]] = defaultdict(list)
    for first, second in combinations(np.unique(sample.condition).tolist(), 2) if pairs is None else pairs:
        both = np.isin(sample.condition, (first, second))
        for rows, columns, bounds in _complete_parts(values[both], measures):
            if len((pair := sample[both][rows]).conditions) == 2:
                compare = Comparison(pair, (-1, 1) if first < second else (1, -1))
                found = compare(values[both][rows][:, columns], bounds)
                for column, numbers in zip(columns, _numbers(found), strict=True):
                    families[column].append((names[second], names[first], numbers))
    return [one for column, family in sorted(families.items()) for one in _adjusted(measures[column], family)]


def interactions(
    sample: Sample, values: Floats, measure: Measure, pair: Pair, groups: NDArray, names: Sequence[str]
) -> list[Contrast]:
    """How much larger the pair's difference is in each later group of trials than in the first.

    `values` has one measure. `groups` has an index into `names` for each trial, or -1 to leave it out.
    """
    usable, family = np.isin(sample.condition, pair) & ~np.isnan(values), []
    for group in range(1, len(names)):
        rows = usable & np.isin(groups, (0, group))
        cells = 2 * (groups[rows] == group) + (sample.condition[rows] == pair[1])
        four = Sample(sample.participant[rows], sample.route[rows], cells)
        if len(np.unique(cells)) == 4:
            found = Comparison(four, INTERACTION)(values[rows, None], Bounds(measure.low, measure.high))
            family.append((names[group], names[0], _numbers(found)[0]))
    return _adjusted(measure, family)


def _numbers(found: Differences) -> list[list[float]]:
    return np.column_stack([found.value, found.low, found.high, found.se, found.df, found.p]).tolist()


def _adjusted(measure: Measure, family: Sequence[tuple[str, str, list[float]]]) -> list[Contrast]:
    contrasts = []
    for (condition, baseline, numbers), corrected in zip(family, holm([row[2][-1] for row in family]), strict=True):
        difference, low, high, se, df, p = map(_plain, numbers)
        verdict = _plain(corrected), bool(corrected < ALPHA)
        contrasts.append(Contrast(measure.key, condition, baseline, difference, low, high, se, df, p, *verdict))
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
