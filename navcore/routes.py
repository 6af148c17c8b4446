"""Routes of a chosen length that together cover a scene."""

import random
from collections.abc import Iterable, Sequence

import numpy as np

from navcore.errors import InputError
from navcore.scenes import Scene

GOALS_TRIED = 30
FRUITLESS_STARTS = 200


def covering_routes(
    scene: Scene, count: int, metres: tuple[float, float], seed: int = 0, existing: Iterable[Sequence[str]] = ()
) -> list[list[str]]:
    """Shortest paths with distinct ends; fewer than `count` if the scene has no more. Each starts where routes have
    been least, and takes the way that they have been along least."""
    chance, visits, taken = random.Random(seed), np.zeros(len(scene.viewpoints)), set()
    for path in existing:
        steps = scene.walk(path)
        visits[steps] += 1
        taken.add((steps[0], steps[-1]))
    starts = chance.sample(range(len(visits)), len(visits))
    routes: list[list[str]] = []
    while len(routes) < count and starts and len(visits) - len(starts) < FRUITLESS_STARTS:
        start = starts[int(visits[starts].argmin())]
        distances, previous = scene.ways_from(start)
        within = np.flatnonzero((distances >= metres[0]) & (distances <= metres[1])).tolist()
        goals = [goal for goal in within if goal != start and (start, goal) not in taken]
        if not goals:
            starts.remove(start)
            continue
        paths = [[goal] for goal in chance.sample(goals, min(len(goals), GOALS_TRIED))]
        for steps in paths:
            while steps[0] != start:
                steps.insert(0, int(previous[steps[0]]))
        steps = min(paths, key=lambda steps: visits[steps].mean())
        visits[steps] += 1
        taken.add((start, steps[-1]))
        routes.append([scene.viewpoints[step] for step in steps])
    if not routes:
        raise InputError(
            f"no further route in {scene.name} is between {metres[0]:g} and {metres[1]:g} m long; try other lengths"
        )
    return routes
