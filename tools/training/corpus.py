"""Routes through a generated house, each with instructions from the grammar."""

import json
import math
import random
from collections.abc import Iterator, Sequence
from pathlib import Path

from detector.language.grammar import Placed, describe
from detector.routes import Route
from navcore.scenes import Scene
from navcore.tasks import Task

VIEWPOINTS = range(3, 11)


def read_objects(folder: Path) -> list[Placed]:
    return [Placed(**entry) for entry in json.loads((folder / "objects.json").read_text(encoding="utf-8"))]


def house_tasks(scene: Scene, objects: Sequence[Placed], routes: int, each: int, rng: random.Random) -> Iterator[Task]:
    """`each` instructions for each of `routes` shortest paths."""
    number = 0
    while number < routes:
        path = scene.shortest_path(*rng.sample(scene.viewpoints, 2))
        if len(path) not in VIEWPOINTS:
            continue
        route = Route(scene, scene.walk(path), rng.uniform(0, math.tau))
        if rng.random() < 0.3:  # researchers often start people facing the way to go
            route = Route(scene, route.steps, (route.leaving[0] + rng.gauss(0, 0.3)) % math.tau)
        number += 1
        path_id = f"{scene.name}-{number}"
        for copy in range(each):
            yield Task(
                f"{path_id}_{copy}", path_id, scene.name, tuple(path), route.heading, describe(route, objects, rng)
            )
