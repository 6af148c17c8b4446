import sys
from collections.abc import Callable
from contextlib import AbstractContextManager

from tqdm import tqdm

Progress = Callable[[str, int, int], object]  # stage, done, total


def silent(stage: str, done: int, total: int) -> None:
    """For callers that show no progress."""


class ProgressBars(AbstractContextManager):
    """A `Progress` that draws a bar for each stage on standard error. Stages that pass within a second draw nothing."""

    def __init__(self) -> None:
        self._stage, self._bar = "", tqdm(disable=True)

    def __call__(self, stage: str, done: int, total: int) -> None:
        if stage != self._stage:
            self._bar.close()
            interval = 0.2 if sys.stderr.isatty() else 10
            self._stage, self._bar = stage, tqdm(desc=stage, total=total, initial=done, delay=1, mininterval=interval)
        self._bar.update(done - self._bar.n)

    def __exit__(self, *_: object) -> None:
        self._bar.close()
