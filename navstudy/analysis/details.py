"""Closer looks at one measure: by route, by order, and with other choices of whom to analyse."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from navstudy.models import Participant
from navstudy.statistics.estimates import Contrast, Estimate, Pair, contrast, estimate, interactions
from navstudy.statistics.measures import Measure
from navstudy.statistics.observations import Observations
from navstudy.statistics.sample import Sample

HALVES = ("Earlier routes", "Later routes")
MOST_POSITIONS = 12  # that are listed one by one


@dataclass(frozen=True)
class Focus:
    """A measure, and the pairs of conditions that are compared in it."""

    measure: Measure
    pairs: Sequence[Pair]
    names: Sequence[str]

    def contrasts(self, observed: Observations) -> list[Contrast]:
        values = observed.column(self.measure)[:, None]
        return contrast(observed.sample, values, [self.measure], self.names, self.pairs)

    def estimate(self, observed: Observations, rows: NDArray) -> Estimate:
        values = observed.column(self.measure)[rows, None]
        return estimate(observed.sample[rows], values, [self.measure])[self.measure.key]


@dataclass(frozen=True)
class Part:
    """The contrasts in some of the trials."""

    name: str
    participants: int
    contrasts: list[Contrast]

    @classmethod
    def of(cls, name: str, observed: Observations, focus: Focus) -> Part:
        return cls(name, len(np.unique(observed.sample.participant)), focus.contrasts(observed))


@dataclass(frozen=True)
class Interaction:
    """Whether `condition` less `baseline` is the same in every group. Each gap sets a group against the first."""

    condition: str
    baseline: str
    gaps: list[Contrast]
    p: float | None  # the smallest of the gaps' adjusted p-values


@dataclass(frozen=True)
class Split:
    by: str
    parts: list[Part]
    interactions: list[Interaction]
    left_out: int  # trials in none of the groups


@dataclass(frozen=True)
class RouteResult:
    scene: str
    path_id: str
    mean: float | None  # None where trials compare conditions
    n: list[int]  # this and `means` are by condition
    means: list[float | None]


@dataclass(frozen=True)
class Order:
    positions: list[Estimate]  # over all conditions, from each participant's first route on; none if they are paired
    change: Contrast | None  # later routes less earlier ones
    first_only: Part  # nothing can have carried over to a participant's first route
    halves: Split


def split(observed: Observations, focus: Focus, by: str, groups: NDArray, names: Sequence[str]) -> Split:
    """`groups` has an index into `names` for each row, or -1."""
    values, found = observed.column(focus.measure), []
    for pair in focus.pairs:
        gaps = interactions(observed.sample, values, focus.measure, pair, groups, names)
        p = min((gap.p_adjusted for gap in gaps if gap.p_adjusted is not None), default=None)
        found.append(Interaction(focus.names[pair[1]], focus.names[pair[0]], gaps, p))
    parts = [Part.of(name, observed[groups == number], focus) for number, name in enumerate(names)]
    return Split(by, parts, found, len({trial["id"] for trial in observed[groups < 0].trials}))


def by_route(observed: Observations, focus: Focus) -> list[RouteResult]:
    """From the lowest mean to the highest. Where trials compare conditions, it is the first condition's mean."""
    observed = observed[~np.isnan(observed.column(focus.measure))]
    sample, width = observed.sample, len(focus.names)
    routes, firsts, codes = np.unique(sample.route, return_index=True, return_inverse=True)
    cells, size = codes * width + sample.condition, len(routes) * width
    counts = np.bincount(cells, minlength=size).reshape(-1, width).tolist()
    totals = np.bincount(cells, observed.column(focus.measure), size).reshape(-1, width).tolist()
    results, paired = [], observed.paired
    for first, n, sums in zip(firsts, counts, totals, strict=True):
        stimulus = observed.stimuli[observed.trials[first]["stimulus_id"]]
        means = [total / count if count else None for total, count in zip(sums, n, strict=True)]
        mean = None if paired else sum(sums) / sum(n)
        results.append(RouteResult(stimulus["task__scene__name"], stimulus["task__path_id"], mean, n, means))
    return sorted(results, key=lambda one: ((one.means[0] if paired else one.mean) or 0, one.scene, one.path_id))


def order_effects(observed: Observations, focus: Focus) -> Order | None:
    """None unless participants had several routes. A route's position does not count the check task."""
    played: dict[int, dict[int, int]] = {}
    for trial in observed.trials:  # in the order of play
        own = played.setdefault(trial["participant_id"], {})
        own.setdefault(trial["id"], len(own))
    position = np.array([played[trial["participant_id"]][trial["id"]] for trial in observed.trials], dtype=int)
    count = max(map(len, played.values()), default=0)
    if count < 2:
        return None
    later, sample = (position >= count // 2).astype(int), observed.sample
    halves = Sample(sample.participant, sample.route, later)
    change, positions = [], []
    if not observed.paired:
        change = contrast(halves, observed.column(focus.measure)[:, None], [focus.measure], HALVES)
        positions = [focus.estimate(observed, position == place) for place in range(min(count, MOST_POSITIONS))]
    return Order(
        positions=positions,
        change=change[0] if change else None,
        first_only=Part.of("First route only", observed[position == 0], focus),
        halves=split(observed, focus, "order", later, HALVES),
    )


def by_exclusions(analysed: Observations, everyone: Observations, focus: Focus) -> list[Part]:
    """The result as analysed, then as it would be with other choices, where those make a difference to the sample."""
    parts = [Part.of("As analysed", analysed, focus)]
    if len(everyone.trials) > len(analysed.trials):
        parts.append(Part.of("With nobody excluded", everyone, focus))
    completed = np.array([trial["participant__status"] == Participant.Status.COMPLETED for trial in analysed.trials])
    if not completed.all():
        parts.append(Part.of("Only those who completed", analysed[completed], focus))
    return parts
