"""The quality flags that come from how someone moved through the scene."""

import math
from collections.abc import Callable, Iterator, Sequence

from navstudy.kinds.stage import Row

FLAGS = {
    "too_fast": "Under 0.7 s a move on most routes",
    "no_looking": "Turned the view by less than 10° on most routes",
    "hidden_tab": "The tab was hidden for over 30 s during a route",
}


def on_most(trials: Sequence[Row], holds: Callable[[Row], bool]) -> bool:
    return 2 * sum(map(holds, trials)) > len(trials)


def walking_flags(trials: Sequence[Row]) -> Iterator[str]:
    if on_most(trials, lambda trial: trial["seconds"] < 0.7 * (trial["moves"] + 1)):
        yield "too_fast"
    if on_most(trials, lambda trial: trial["turned"] < math.radians(10)):
        yield "no_looking"
    if any(trial["hidden_ms"] > 30_000 for trial in trials):
        yield "hidden_tab"
