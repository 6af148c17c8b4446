"""The tests that the plan named, and how the study departed from the plan."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from navstudy.analysis.flow import BY_RESEARCHER, Flow
from navstudy.models import Study
from navstudy.services.export import Selection
from navstudy.statistics.estimates import Contrast
from navstudy.statistics.inference import ALPHA, equivalence_p, holm
from navstudy.statistics.tables import counted


@dataclass(frozen=True)
class Equivalence:
    """Whether a contrast is smaller, in either direction, than the smallest effect that matters."""

    condition: str
    baseline: str
    margin: float
    p: float
    p_adjusted: float
    equivalent: bool


@dataclass(frozen=True)
class Planned:
    measure: str
    tests: list[Contrast]
    equivalence: list[Equivalence]
    departures: list[str]


def equivalences(contrasts: Sequence[Contrast], margin: float | None) -> list[Equivalence]:
    """Of contrasts in one measure. Those that could not be tested are left out."""
    tested = [one for one in contrasts if one.p is not None]
    if not margin or not tested:
        return []
    differences, errors, df = np.array([(one.difference, one.se, one.df) for one in tested]).T
    p = equivalence_p(differences, errors, df, margin)
    return [
        Equivalence(one.condition, one.baseline, margin, float(alone), float(adjusted), bool(adjusted < ALPHA))
        for one, alone, adjusted in zip(tested, p, holm(p), strict=True)
    ]


def departures(selection: Selection, flow: Flow, tests: Sequence[Contrast]) -> Iterator[str]:
    study, plan = selection.study, selection.study.config.plan
    assert plan
    tested = {(one.condition, one.baseline) for one in tests if one.p is not None}
    for pair in plan.pairs([condition.name for condition in study.config.conditions]):
        if pair not in tested:
            yield f"“{pair[0]}” could not be tested against “{pair[1]}”: there are too few participants or routes."
    if selection.simulated:
        return
    if count := flow.excluded.get(BY_RESEARCHER):
        yield f"A researcher excluded {counted(count, 'participant')} whom the plan's rules did not."
    ended = study.status_of_results == Study.Status.CLOSED
    if plan.participants and (flow.completed > plan.participants or (ended and flow.completed < plan.participants)):
        yield f"The plan was for {counted(plan.participants, 'participant')}, and {flow.completed:,} completed."
    closed = False
    for action, at in study.decisions.filter(participant=None).values_list("action", "at"):
        if action.startswith("Set the quota") and study.launched_at and at > study.launched_at:
            yield f"The quota was changed{action.removeprefix('Set the quota')} on {at:%Y-%m-%d}, after launch."
        elif action == "Opened again" and closed:
            yield f"The study was closed, and opened again on {at:%Y-%m-%d}."
        closed = action == "Closed" or (closed and action != "Opened again")
