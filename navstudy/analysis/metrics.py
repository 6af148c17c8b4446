"""How well a score for each instruction predicts people's success and nDTW, by instruction and by system.

The measure is Kendall's tau-b, as in Zhao et al. 2021, "On the Evaluation of Vision-and-Language Navigation
Instructions". Intervals come from resampling whole routes.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from django.db.models import Avg, Count, Q
from numpy.typing import NDArray

from navcore.bootstrap import estimate
from navstudy.analysis.sources import Estimate, route_weights
from navstudy.models import Job, Study, Task
from navstudy.models.tasks import DETECTOR
from navstudy.services.export import Selection
from navstudy.services.studies.metrics import instructions_of

OUTCOMES = ("success", "ndtw")
MIN_ROUTES = 3
MIN_SYSTEMS = 3


@dataclass(frozen=True)
class Followed:
    """An instruction, with people's mean on it."""

    task: Task
    system: str
    trials: int
    people: dict[str, float]  # by outcome


@dataclass(frozen=True)
class Prediction:
    instructions: int
    by_instruction: list[Estimate]  # for each outcome
    by_system: list[Estimate]
    means: dict[str, float]  # the score's, by system


def followed_instructions(study: Study) -> list[Followed]:
    trials = Selection(study).counted().filter(ndtw__isnull=False).order_by().values("stimulus__task")
    totals = trials.annotate(n=Count("id"), wins=Count("id", filter=Q(success=True)), mean=Avg("ndtw"))
    found = {row["stimulus__task"]: row for row in totals}
    return [
        Followed(task, system, row["n"], {"success": row["wins"] / row["n"], "ndtw": row["mean"]})
        for system, task in instructions_of(study)
        if (row := found.get(task.id))
    ]


def our_predictors(study: Study, followed: list[Followed]) -> dict[str, dict[int, float]]:
    """Our listeners' mean nDTW, and for each source of spans the chance that its most doubted phrase is right."""
    job = study.jobs.filter(kind=Job.Kind.PREDICT, result__isnull=False).last()
    found = {"Our listeners": {int(pk): score for pk, score in job.result.items()}} if job and job.result else {}
    for each in followed:
        for source, verdict in each.task.judged.items():
            if not verdict.error:
                doubt = max((span.probability for span in verdict.spans), default=0.0)
                name = "Our detector" if source == DETECTOR else f"{source} (detector)"
                found.setdefault(name, {})[each.task.id] = 1 - doubt
    return found


def prediction(followed: list[Followed], scores: Mapping[int, float]) -> Prediction:
    scored = [each for each in followed if each.task.id in scores]
    x = np.array([scores[each.task.id] for each in scored])
    systems, system = np.unique([each.system for each in scored], return_inverse=True)
    means = {str(name): float(x[system == number].mean()) for number, name in enumerate(systems)}
    if len({each.task.route for each in scored}) < MIN_ROUTES:
        return Prediction(len(scored), [None] * len(OUTCOMES), [None] * len(OUTCOMES), means)
    route, weights = route_weights([each.task for each in scored])
    outcomes = [np.array([each.people[name] for each in scored]) for name in OUTCOMES]
    by_system = [
        _system_tau(x, y, system, weights[:, route]) if len(systems) >= MIN_SYSTEMS else None for y in outcomes
    ]
    return Prediction(len(scored), [_instruction_tau(x, y, route, weights) for y in outcomes], by_system, means)


def _instruction_tau(x: NDArray, y: NDArray, route: NDArray, weights: NDArray) -> Estimate:
    """Pairs are summed by their two routes first, so that each resample is a product with its weights."""
    count = weights.shape[1]
    sums = np.zeros((3, count, count))  # agreements, pairs untied in x, pairs untied in y
    for own, (a, b) in enumerate(zip(x, y, strict=True)):
        dx, dy = _signs(a - x), _signs(b - y)
        sums[:, route[own]] += [np.bincount(route, terms, count) for terms in (dx * dy, dx * dx, dy * dy)]
    return _tau(*(((weights @ pairs) * weights).sum(1) for pairs in sums))


def _system_tau(x: NDArray, y: NDArray, system: NDArray, weights: NDArray) -> Estimate:
    """`weights` is (resamples, instructions). A system that a resample lacks is in none of its pairs."""
    member = np.eye(system.max() + 1)[system]
    with np.errstate(invalid="ignore"):
        means = [weights @ (member * values[:, None]) / (weights @ member) for values in (x, y)]
    dx, dy = (np.nan_to_num(_signs(mean[:, :, None] - mean[:, None, :])) for mean in means)
    return _tau(*(terms.sum((1, 2)) for terms in (dx * dy, dx * dx, dy * dy)))


def _signs(differences: NDArray) -> NDArray:
    """Means of the same numbers in another order are a tie."""
    return np.sign(differences) * (np.abs(differences) > 1e-12)


def _tau(agreements: NDArray, untied_x: NDArray, untied_y: NDArray) -> Estimate:
    with np.errstate(invalid="ignore"):
        return estimate(agreements / np.sqrt(untied_x * untied_y))
