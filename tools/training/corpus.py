"""Routes through a generated house, each with instructions from the grammar."""

import json
import math
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from detector.training.corruption import Corrupter
from navcore.scenes import Scene
from navcore.tasks import Task
from navmodels.grounding.labels import labelled_sight
from navmodels.language.actions import find_actions
from navmodels.language.grammar import describe
from navmodels.language.landmarks import LANDMARKS
from navmodels.language.surroundings import Placed
from navmodels.routes import Route

VIEWPOINTS = range(3, 11)


def read_objects(folder: Path) -> list[Placed]:
    return [Placed(**entry) for entry in json.loads((folder / "objects.json").read_text(encoding="utf-8"))]


def house_tasks(
    scene: Scene,
    objects: Sequence[Placed],
    routes: int,
    each: int,
    rng: random.Random,
    write: Callable[[Route, Sequence[Placed], random.Random], str] = describe,
) -> Iterator[Task]:
    """`each` instructions for each of `routes` shortest paths."""
    paths = (scene.shortest_path(*rng.sample(scene.viewpoints, 2)) for _ in range(100 * routes))
    for number, path in enumerate(islice((path for path in paths if len(path) in VIEWPOINTS), routes), 1):
        route = Route(scene, scene.walk(path), rng.uniform(0, math.tau))
        if rng.random() < 0.3:  # researchers often start people facing the way to go
            route = Route(scene, route.steps, (route.leaving[0] + rng.gauss(0, 0.3)) % math.tau)
        path_id = f"{scene.name}-{number}"
        for copy in range(each):
            yield Task(f"{path_id}_{copy}", path_id, scene.name, tuple(path), route.heading, write(route, objects, rng))


def planted_tasks(scene: Scene, objects: Sequence[Placed], count: int, seed: int = 0) -> list[Task]:
    """Tasks for evaluation, two in three of them with one or two errors. What is false is decided by the labels."""
    rng = random.Random(seed)
    tasks = list(house_tasks(scene, objects, count, 1, rng))
    corrupter = Corrupter(task.instruction for task in tasks)
    for number, task in enumerate(tasks):
        along = [labelled_sight(scene.labels[viewpoint]).presence[0] for viewpoint in task.path]
        present = {name for name, seen in zip(LANDMARKS, np.any(along, 0), strict=True) if seen}
        errors = rng.choice((1, 1, 2)) if number % 3 else 0
        corrupted = corrupter.corrupt(task.instruction, find_actions(task.instruction), present, rng, errors)
        tasks[number] = replace(task, instruction=corrupted.instruction, gold=corrupted.errors)
    return tasks
