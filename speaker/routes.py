"""Routes to speak about. Sampled ones are like R2R's: shortest paths of 5 to 7 viewpoints and at least 5 m."""

import math
import random

import numpy as np

from navcore.errors import InputError
from navcore.scenes import Scene
from navcore.tasks import Task

VIEWPOINTS = (5, 7)
SHORTEST = 5.0  # metres
PAIRS_TRIED = 200  # for each route wanted


def sample_routes(scene: Scene, count: int, seed: int = 0) -> list[Task]:
    """Routes with distinct ends and no instruction. A scene with too few like R2R's gives the nearest that it has."""
    if count < 1:
        raise InputError(f"the number of routes should be at least 1, not {count}")
    reachable = np.isfinite(scene.distances) & ~np.eye(len(scene.viewpoints), dtype=bool)
    pairs = np.flatnonzero(reachable)
    if len(pairs) < count:
        raise InputError(f"scene {scene.name} has only {len(pairs)} routes, and {count} were asked for")
    rng = random.Random(seed)
    paths: list[list[str]] = []
    fitting = 0
    for number in rng.sample(range(len(pairs)), min(len(pairs), PAIRS_TRIED * count)):
        start, goal = divmod(int(pairs[number]), len(scene.viewpoints))
        paths.append(scene.shortest_path(scene.viewpoints[start], scene.viewpoints[goal]))
        fitting += not _misfit(scene, paths[-1])
        if fitting == count:
            break
    tasks = []
    for number, path in enumerate(sorted(paths, key=lambda path: _misfit(scene, path))[:count], 1):
        name = f"{scene.name}-{seed}-{number}"
        tasks.append(Task(name, name, scene.name, tuple(path), round(rng.uniform(0, math.tau), 3), ""))
    return tasks


def _misfit(scene: Scene, path: list[str]) -> float:
    fewest, most = VIEWPOINTS
    return max(fewest - len(path), len(path) - most, 0) + max(SHORTEST - scene.distance(path[0], path[-1]), 0)
