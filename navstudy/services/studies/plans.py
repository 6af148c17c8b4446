"""From a slot of the design to a participant's trials."""

import json
import random
import sys
from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import datetime
from weakref import WeakValueDictionary

from django.db import connection
from django.db.models import TextField
from django.db.models.functions import Cast

from navstudy.models import Participant, Stimulus, Study, Task
from navstudy.services.caching import built_once
from navstudy.services.studies.assignment import Cell, Design

Role = Stimulus.Role
ROUTE = Role.ROUTE.value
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
    stimuli = Stimulus.objects.filter(condition_id__in=dict(ready).values())
    # Conditions share their tasks and tasks their routes, so each route is parsed once and then known by its number.
    tasks = Task.objects.filter(id__in=stimuli.values("task_id")).order_by()
    stored = {
        pk: (scene, path) for pk, scene, path in tasks.values_list("id", "scene__name", Cast("path", TextField()))
    }
    parsed = {(scene, path): (scene, *map(sys.intern, json.loads(path))) for scene, path in set(stored.values())}
    task_routes = {pk: parsed[route] for pk, route in stored.items()}
    rows = list(stimuli.values_list("id", "condition_id", "role", "task_id"))
    walked = sorted({task_routes[task] for task in {task for _, _, role, task in rows if role == ROUTE}})
    places = {route: place for place, route in enumerate(walked)}
    task_places = {pk: places.get(route, 0) for pk, route in task_routes.items()}
    numbers = {pk: number for number, pk in ready}
    routes: dict[tuple[int, int], list[int]] = defaultdict(list)
    others: dict[tuple[int, str], list[int]] = defaultdict(list)
    for pk, condition, role, task in rows:
        (routes[numbers[condition], task_places[task]] if role == ROUTE else others[numbers[condition], role]).append(
            pk
        )
    route_of = {pk: task_routes[task] for pk, _, _, task in rows}
    config = study.config
    design = Design(
        len(walked), len(config.conditions), config.routes_per_participant, config.design == "within", config.seed
    )
    return Plan(design, dict(ready), dict(routes), dict(others), route_of)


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
    rows = [(participant.id, stimulus, number) for number, stimulus in enumerate(attempts + stimuli, 1 - len(attempts))]
    with connection.cursor() as cursor:  # `bulk_create` would take longer than all the rest of a join
        cursor.execute(
            "INSERT INTO navstudy_trial (participant_id, stimulus_id, number, progress, finished, answered) VALUES "
            + ", ".join(["(%s, %s, %s, '{}', FALSE, FALSE)"] * len(rows)),
            [value for row in rows for value in row],
        )
