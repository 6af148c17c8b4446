"""From a slot of the design to a participant's trials."""

import random
import sys
from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import datetime
from weakref import WeakValueDictionary

from navstudy.models import Participant, Stimulus, Study, Task, Trial
from navstudy.services.caching import built_once
from navstudy.services.studies.assignment import Cell, Design

Role = Stimulus.Role
Route = tuple[str, ...]  # the scene's name, and then the viewpoints


@dataclass(frozen=True)
class Plan:
    design: Design
    conditions: dict[int, int]  # the ids of those that are ready, by number
    routes: dict[tuple[int, int], list[int]]  # stimulus ids by (condition, route)
    others: dict[tuple[int, str], list[int]]  # stimulus ids by (condition, role)
    route_of: dict[int, Route]  # by stimulus id

    def can_fill(self, slot: int) -> bool:
        return self.conditions.keys() >= set(self.design.conditions_of(slot))

    def new_routes(self, known: frozenset[Route]) -> list[int]:
        return sorted({route for (_, route), ids in self.routes.items() if self.route_of[ids[0]] not in known})

    def cells(self, slot: int, known: frozenset[Route]) -> list[Cell]:
        """The slot's cells, with each route that the person already knows swapped for one that they do not."""
        cells = self.design.cells(slot)
        if not known:
            return cells
        new = set(self.new_routes(known))
        spare = sorted(new - {cell.route for cell in cells})
        random.Random(f"{self.design.seed} spare {slot}").shuffle(spare)
        return [cell if cell.route in new else replace(cell, route=spare.pop()) for cell in cells]

    def extras(self, condition: int, role: str, known: frozenset[Route]) -> list[int]:
        """The practice or check stimuli, less any whose route the person already knows."""
        return [pk for pk in self.others.get((condition, role), []) if self.route_of[pk] not in known]


_final: WeakValueDictionary[tuple[int, datetime | None], Plan] = WeakValueDictionary()


def plan_of(study: Study) -> Plan:
    """Once a launched study's conditions are all ready, the database need not be asked which are."""
    if plan := _final.get((study.id, study.launched_at)):
        return plan
    plan = _plan(study, tuple(study.conditions.filter(ready=True).values_list("number", "id")))
    if study.status == Study.Status.OPEN and len(plan.conditions) == plan.design.conditions:
        _final[study.id, study.launched_at] = plan
    return plan


@built_once(32)
def _plan(study: Study, ready: tuple[tuple[int, int], ...]) -> Plan:
    """A ready condition never changes, and editing a draft replaces its conditions, so their ids key the cache."""
    by_route: dict[tuple, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    others: dict[tuple[int, str], list[int]] = defaultdict(list)
    route_of: dict[int, Route] = {}
    stimuli = Stimulus.objects.filter(condition_id__in=dict(ready).values())
    # Conditions share their tasks, so each route is read once and not once for each of them.
    tasks = Task.objects.filter(id__in=stimuli.values("task_id")).order_by().values_list("id", "scene__name", "path")
    task_routes = {pk: (scene, *map(sys.intern, path)) for pk, scene, path in tasks}
    numbers = {pk: number for number, pk in ready}
    for pk, condition_id, role, task_id in stimuli.values_list("id", "condition_id", "role", "task_id"):
        route_of[pk], condition = task_routes[task_id], numbers[condition_id]
        (by_route[route_of[pk]][condition] if role == Role.ROUTE else others[condition, role]).append(pk)
    routes = {(c, n): ids for n, route in enumerate(sorted(by_route)) for c, ids in by_route[route].items()}
    config = study.config
    design = Design(
        len(by_route), len(config.conditions), config.routes_per_participant, config.design == "within", config.seed
    )
    return Plan(design, dict(ready), routes, dict(others), route_of)


def create_trials(
    participant: Participant, plan: Plan, slot: int, only: int | None = None, known: frozenset[Route] = frozenset()
) -> None:
    """`only` puts every trial in one condition, for a preview."""
    cells = plan.cells(slot, known)
    conditions = [cell.condition if only is None else only for cell in cells]
    choices = [plan.routes[condition, cell.route] for cell, condition in zip(cells, conditions, strict=True)]
    # Routes start at different instructions, or one person would follow all the first ones and nothing else.
    stimuli = [ids[(cell.lap + cell.route) % len(ids)] for cell, ids in zip(cells, choices, strict=True)]
    block, count = slot // plan.design.conditions, participant.study.config.checks_per_participant
    for n, position in reversed(list(enumerate(plan.design.check_positions(slot, count)))):
        if checks := plan.extras(conditions[position - 1], Role.CHECK, known):
            stimuli.insert(position, checks[(block * count + n) % len(checks)])
    practice = plan.extras(conditions[0], Role.PRACTICE, known)
    attempts = [
        practice[n % len(practice)] for n in range(participant.study.config.practice_attempts if practice else 0)
    ]
    Trial.objects.bulk_create(
        Trial(participant=participant, stimulus_id=stimulus, number=number)
        for number, stimulus in enumerate(attempts + stimuli, 1 - len(attempts))
    )
