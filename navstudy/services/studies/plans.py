"""From a slot of the design to a participant's trials."""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache

from navstudy.models import Participant, Stimulus, Study, Trial
from navstudy.services.studies.assignment import Design

Role = Stimulus.Role


@dataclass(frozen=True)
class Plan:
    design: Design
    conditions: dict[int, int]  # the ids of those that are ready, by number
    routes: dict[tuple[int, int], list[int]]  # stimulus ids by (condition, route)
    others: dict[tuple[int, str], list[int]]  # stimulus ids by (condition, role)

    def can_fill(self, slot: int) -> bool:
        return self.conditions.keys() >= set(self.design.conditions_of(slot))


def plan_of(study: Study) -> Plan:
    return _plan(study, tuple(study.conditions.filter(ready=True).values_list("number", "id")))


@lru_cache(maxsize=32)
def _plan(study: Study, ready: tuple[tuple[int, int], ...]) -> Plan:
    """A ready condition never changes, and editing a draft replaces its conditions, so their ids key the cache."""
    by_route: dict[tuple, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    others: dict[tuple[int, str], list[int]] = defaultdict(list)
    stimuli = Stimulus.objects.filter(condition_id__in=dict(ready).values())
    for pk, condition, role, scene, path in stimuli.values_list(
        "id", "condition__number", "role", "task__scene__name", "task__path"
    ):
        (by_route[scene, *path][condition] if role == Role.ROUTE else others[condition, role]).append(pk)
    routes = {(c, n): ids for n, route in enumerate(sorted(by_route)) for c, ids in by_route[route].items()}
    config = study.config
    design = Design(
        len(by_route), len(config.conditions), config.routes_per_participant, config.design == "within", config.seed
    )
    return Plan(design, dict(ready), routes, dict(others))


def create_trials(participant: Participant, plan: Plan, slot: int, only: int | None = None) -> None:
    """`only` puts every trial in one condition, for a preview."""
    cells = plan.design.cells(slot)
    conditions = [cell.condition if only is None else only for cell in cells]
    choices = [plan.routes[condition, cell.route] for cell, condition in zip(cells, conditions, strict=True)]
    # Routes start at different instructions, or one person would follow all the first ones and nothing else.
    stimuli = [ids[(cell.lap + cell.route) % len(ids)] for cell, ids in zip(cells, choices, strict=True)]
    block, count = slot // plan.design.conditions, participant.study.config.checks_per_participant
    for n, position in reversed(list(enumerate(plan.design.check_positions(slot, count)))):
        if checks := plan.others.get((conditions[position - 1], Role.CHECK)):
            stimuli.insert(position, checks[(block * count + n) % len(checks)])
    practice = plan.others.get((conditions[0], Role.PRACTICE), [])
    attempts = [
        practice[n % len(practice)] for n in range(participant.study.config.practice_attempts if practice else 0)
    ]
    Trial.objects.bulk_create(
        Trial(participant=participant, stimulus_id=stimulus, number=number)
        for number, stimulus in enumerate(attempts + stimuli, 1 - len(attempts))
    )
