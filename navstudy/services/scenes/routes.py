"""Routes that are drawn or sampled in a scene, kept as the tasks of a set."""

import math
import random
from collections.abc import Sequence
from itertools import count

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from navcore import tasks as core
from navcore.errors import InputError
from navcore.formats.tasks import check_instruction
from navcore.routes import covering_routes
from navstudy.models import Scene, Task, TaskSet
from navstudy.services.scenes.store import load_scene
from navstudy.services.tasks import editing
from navstudy.services.tasks.task_sets import add_tasks, checked_name, task_problems

Route = tuple[Sequence[str], float, str]  # its viewpoints, the heading at its start, and its instruction


def routes_in(scene: Scene, owner: User, name: str) -> QuerySet[Task]:
    return Task.objects.filter(scene=scene, task_set__owner=owner, task_set__name=name.strip())


@transaction.atomic
def add(scene: Scene, owner: User, name: str, routes: Sequence[Route]) -> None:
    """To the owner's set of this name, which is made if there is none. A route that it has already is not repeated."""
    scene = Scene.objects.select_for_update(no_key=True).get(id=scene.id)  # its layout stays while they are checked
    task_set, _ = TaskSet.objects.get_or_create(name=checked_name(name), owner=owner)
    editing.unfreeze(task_set, [])
    have = list(task_set.tasks.values_list("instr_id", "path_id", "scene", "path", "heading", "instruction"))
    taken = {name for row in have for name in row[:2]}
    ids = (f"r{number}" for number in count(len(have) + 1) if f"r{number}" not in taken)
    fresh = [route for route in routes if not any(row[2:] == (scene.id, *route) for row in have)]
    add_tasks(task_set, [_checked(scene, next(ids), route) for route in fresh])


@transaction.atomic
def change(task: Task, route: Route) -> None:
    scene = Scene.objects.select_for_update(no_key=True).get(id=task.scene_id)
    new = _checked(scene, task.instr_id, route)
    editing.edit_instruction(task, new.instruction)
    if (task.path, task.heading) != (list(new.path), new.heading):
        editing.unfreeze(task.task_set, [task])
        # What was judged of the instruction was judged against another route.
        task.path, task.path_id, task.heading = list(new.path), task.instr_id, new.heading
        task.gold, task.highlights, task.listener_score = None, {}, None
        task.save()
        task.verdicts.all().delete()


def remove(task: Task) -> None:
    if task.task_set.tasks.exclude(id=task.id).exists():
        editing.delete_task(task)
    else:
        editing.delete_task_set(task.task_set)


def sample(scene: Scene, owner: User, name: str, wanted: int, metres: tuple[float, float]) -> int:
    """Add routes without text where the set's routes have been least. Gives how many there were to be had."""
    existing = list(routes_in(scene, owner, name).values_list("path", flat=True))
    paths = covering_routes(load_scene(scene.id, scene.revision), wanted, metres, len(existing), existing)
    chance = random.Random(len(existing))
    add(scene, owner, name, [(path, round(chance.uniform(0, math.tau), 3), "") for path in paths])
    return len(paths)


def _checked(scene: Scene, name: str, route: Route) -> core.Task:
    path, heading, instruction = route
    check_instruction(instruction)
    if len(set(path)) < 2:
        raise InputError("A route needs a start and a goal.")
    task = core.Task(name, name, scene.name, tuple(path), heading, instruction)
    if problems := task_problems([task]):
        raise InputError(problems[0])
    return task
