"""Simulated people, for dry runs and for `score`."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

from navcore.scenes import Scene
from navcore.tasks import Task
from navmodels.progress import Progress, silent
from navmodels.seeds import derived, start_of
from speaker.audiences import Audience, find_audience
from speaker.listeners.architectures import load_listeners
from speaker.listeners.follower import Follower, Walk, check_walks, in_batches
from speaker.sights import Observer


def follow(
    tasks: Sequence[Task],
    scenes: Mapping[str, Scene],
    *,
    model: Path | str | None = None,
    audience: Audience | Path | str | None = None,
    walks: int | None = 1,
    seed: int = 0,
    cache: Path | None = None,
    progress: Progress = silent,
) -> list[list[Walk]]:
    """For each task, `walks` sampled walks, which the listeners take in turn.

    With `walks` None, the one walk that the ensemble thinks likeliest at each step. Only a route's start is read.
    """
    if walks is not None:
        check_walks(walks)
    listeners, profile = load_listeners(model), find_audience(audience)
    if not tasks:
        return []
    follower = Follower(listeners, tasks, scenes, Observer(cache), progress, profile)
    members, count = follower.members, walks or 1
    rounds = math.ceil(count / members)

    def walked(batch: Sequence[Task]) -> list[list[Walk]]:
        if walks is None:
            return [[walk] for walk in follower.together(batch)]
        firsts = [derived(seed, start_of(task)) for task in batch]
        return [
            [each[(first + turn) % members][turn // members] for turn in range(count)]
            for first, each in zip(firsts, follower.sample(batch, rounds, seed), strict=True)
        ]

    return in_batches(tasks, members * rounds, "Walking", progress, walked)
