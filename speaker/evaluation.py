"""Measures of listeners and of reranking. All of them are simulated: none says what people would do."""

import random
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from navcore.bootstrap import ratio
from navcore.scenes import Scene
from navcore.tasks import Task
from navmodels.progress import silent
from speaker.listeners.follower import Follower, Walk, in_batches
from speaker.reranking import ndtw
from speaker.vocabulary import mirrored

OTHER_ROUTES = 4


class Interval(NamedTuple):
    mean: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{100 * self.mean:.1f} ({100 * self.low:.1f} to {100 * self.high:.1f})"


def interval(values: Sequence[float] | NDArray, scans: Sequence[str]) -> Interval:
    """The mean with its 95% interval. Whole scenes are resampled, since the routes of a scene are alike."""
    return Interval(**ratio(np.asarray(values), np.ones(len(values)), np.asarray(scans)) or {})


def random_walk(scene: Scene, task: Task, rng: random.Random, steps: int = 5) -> Walk:
    """R2R's usual baseline: five steps, here never back to a viewpoint already visited."""
    walk = [task.path[0]]
    while len(walk) <= steps and (ways := [way for way in scene.neighbours(walk[-1]) if way not in walk]):
        walk.append(rng.choice(ways))
    return walk


def line_ups(tasks: Sequence[Task], rng: random.Random) -> list[list[Task]]:
    """For each task: its mirror, four instructions for other routes of its scene, and last the task itself.

    An instruction with no left or right is its own mirror, and has no line-up. The true one is last, so it loses ties.
    """
    by_scan: dict[str, list[Task]] = {}
    for task in tasks:
        by_scan.setdefault(task.scan, []).append(task)
    groups = []
    for task in tasks:
        others = [other.instruction for other in by_scan[task.scan] if other.path != task.path]
        if mirrored(task.instruction) != task.instruction and len(others) >= OTHER_ROUTES:
            texts = [mirrored(task.instruction), *rng.sample(others, OTHER_ROUTES), task.instruction]
            groups.append(
                [
                    replace(task, instr_id=f"{task.instr_id}/{n}", path_id=task.instr_id, instruction=text)
                    for n, text in enumerate(texts)
                ]
            )
    return groups


def judged(judges: Follower, tasks: Sequence[Task]) -> NDArray[np.float64]:
    """Each task's nDTW, as the mean over the judges, each of which takes its likeliest walk."""
    walks = in_batches(tasks, judges.members, "Judging", silent, judges.likeliest)
    return ndtw(judges.world.scenes, tasks, walks).mean(1)


def gains(outcomes: NDArray, scores: NDArray, routes: Sequence[Sequence[int]]) -> NDArray[np.float64]:
    """For each route, the outcome of the candidate with the best score, less that of its first, the greedy one."""
    return np.array([outcomes[max(numbers, key=scores.__getitem__)] - outcomes[numbers[0]] for numbers in routes])
