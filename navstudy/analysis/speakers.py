"""A speaker's capability gaps, and how well simulated listeners predict people. All figures are nDTW, 0 to 1."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from navcore import bootstrap
from navstudy.models import Task
from navstudy.services.export import Selection

RESAMPLES = 1000
MIN_ROUTES = 3


@dataclass
class Instruction:
    id: int
    origin: str
    listener_score: float | None
    trials: list[float] = field(default_factory=list)

    @property
    def mean(self) -> float:
        return sum(self.trials) / len(self.trials)


@dataclass(frozen=True)
class Figure:
    value: float
    low: float | None
    high: float | None
    routes: int


Route = Sequence[Instruction]


def followed_routes(selection: Selection) -> list[list[Instruction]]:
    """The instructions that were followed, by route."""
    trials, by_route = selection.counted(), defaultdict(list)
    instructions = {}
    for task in Task.objects.filter(id__in=trials.values("stimulus__task")).only(
        "scene", "path", "origin", "listener_score"
    ):
        instructions[task.id] = Instruction(task.id, task.origin, task.listener_score)
        by_route[task.route].append(instructions[task.id])
    for task_id, ndtw in trials.values_list("stimulus__task", "ndtw"):
        if task_id in instructions and ndtw is not None:
            instructions[task_id].trials.append(ndtw)
    return [followed for route in by_route.values() if (followed := [each for each in route if each.trials])]


def capability_gaps(routes: Sequence[Route]) -> dict[str, Figure | None]:
    """Each gap is a gain over the candidate that the listeners rank first."""
    gains: dict[str, list[float]] = {"search": [], "pragmatic": [], "pragmatic_in_sample": []}
    for route in routes:
        candidates = [each for each in route if each.origin == Task.Origin.SPEAKER]
        if not candidates:
            continue
        base = _listeners_choice(candidates).mean
        if human := [each for each in route if each.origin == Task.Origin.HUMAN]:
            gains["search"].append(_listeners_choice(candidates + human).mean - base)
        if len(candidates) > 1:
            gains["pragmatic_in_sample"].append(max(each.mean for each in candidates) - base)
        if len(candidates) > 1 and all(len(each.trials) > 1 for each in candidates):
            gains["pragmatic"].append(_peoples_choice(candidates) - base)
    return {name: _mean_over_routes(values) for name, values in gains.items()}


def _listeners_choice(instructions: Route) -> Instruction:
    return max(instructions, key=lambda each: each.listener_score or 0)


def _peoples_choice(candidates: Route) -> float:
    """How the candidate that people rank first does on a trial that took no part in the ranking.

    Scoring it on the trials that chose it would find a gap even among identical candidates, from luck alone.
    """
    chance = np.random.default_rng(0)
    held_out = np.array([chance.choice(each.trials, RESAMPLES) for each in candidates])
    totals, counts = np.array([[[sum(each.trials)], [len(each.trials)]] for each in candidates]).swapaxes(0, 1)
    others = ((totals - held_out) / (counts - 1)).round(12)
    best = others == others.max(axis=0)
    return float(((held_out * best).sum(axis=0) / best.sum(axis=0)).mean())


def _mean_over_routes(values: list[float]) -> Figure | None:
    from scipy.special import stdtrit

    if not values:
        return None
    mean, count = float(np.mean(values)), len(values)
    if count < MIN_ROUTES or np.ptp(values) == 0:
        return Figure(mean, None, None, count)
    reach = float(stdtrit(count - 1, 0.975) * np.std(values, ddof=1) / np.sqrt(count))
    return Figure(mean, max(-1, mean - reach), min(1, mean + reach), count)


def agreement(routes: Sequence[Route], predicted: Mapping[int, float]) -> dict[str, Figure | None]:
    """Between the listeners' and people's mean on each instruction."""
    pairs = [own for route in routes if (own := [(predicted[i.id], i.mean) for i in route if i.id in predicted])]
    orders = [[(a[0] - b[0]) * (a[1] - b[1]) for a, b in combinations(own, 2)] for own in pairs]
    ranked = [[product > 0 for product in products if product] for products in orders]
    return {
        "correlation": _correlation(pairs),
        "bias": _mean_over_routes([float(np.mean([model - people for model, people in own])) for own in pairs]),
        "ranking": _mean_over_routes([float(np.mean(rights)) for rights in ranked if rights]),
    }


def _correlation(pairs: list[list[tuple[float, float]]]) -> Figure | None:
    """Pearson's r, with a percentile interval from resampling whole routes."""
    if len(pairs) < MIN_ROUTES:
        return None
    sums = np.array(
        [
            [sum(column) for column in zip(*[(1, x, y, x * x, y * y, x * y) for x, y in own], strict=True)]
            for own in pairs
        ]
    )
    n, x, y, xx, yy, xy = np.array([sums[drawn].sum(axis=0) for drawn in bootstrap.draws(len(pairs))]).T
    spread_x, spread_y = n * xx - x * x, n * yy - y * y
    varies = np.minimum(spread_x, spread_y) > 1e-9
    with np.errstate(all="ignore"):
        found = bootstrap.estimate(
            np.where(varies, (n * xy - x * y) / np.sqrt(spread_x * spread_y), np.nan).clip(-1, 1)
        )
    return Figure(found["mean"], found["low"], found["high"], len(pairs)) if found else None
