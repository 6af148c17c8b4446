"""What a detector, a speaker and a listener are. Ours, an endpoint and a package's own all have these shapes.

Each takes many tasks at once and answers for every one, in order. A task that a model cannot do gets a Failure, so
that it is named and the others go on; raise InputError only for what stops the whole run. Every route has been checked
against `scenes`. Call `progress(stage, done, total)` now and then: it is also how a cancelled job stops.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from navcore.scenes import Scene
from navcore.tasks import Task
from navcore.verdicts import Verdict
from navmodels.progress import Progress

Role = Literal["detector", "speaker", "listener"]
Scenes = Mapping[str, Scene]
Walk = list[str]  # viewpoints, from the start


@dataclass(frozen=True)
class Failure:
    cause: str


@dataclass(frozen=True)
class Options:
    """What a back end is made with."""

    model: str | Path | None = None  # as given to --model: a folder, a name, or whatever the back end takes
    cache: Path | None = None  # a folder for what is worth keeping between runs
    seed: int = 0
    audience: str | None = None  # as given to --audience


class Detector(Protocol):
    def detect(self, tasks: Sequence[Task], scenes: Scenes, progress: Progress) -> Sequence[Verdict | Failure]:
        """The phrases of each instruction that may not match its route. The tasks come without gold labels."""


class Speaker(Protocol):
    def speak(
        self, routes: Sequence[Task], scenes: Scenes, progress: Progress, candidates: int
    ) -> Sequence[Sequence[str] | Failure]:
        """Up to `candidates` instructions for each route, the best first. The tasks come without text."""


class Listener(Protocol):
    def follow(
        self, tasks: Sequence[Task], scenes: Scenes, progress: Progress, walks: int | None
    ) -> Sequence[Sequence[Walk] | Failure]:
        """`walks` sampled walks for each instruction, or with None the likeliest. A task's path is only its start."""
