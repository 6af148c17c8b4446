"""What is measured in each trial, and how its numbers are written."""

import math
from dataclasses import dataclass

from navstudy.models.config import StudyConfig

MISSING = "–"


@dataclass(frozen=True)
class Measure:
    key: str  # its column in the export
    name: str
    about: str
    unit: str = ""
    places: int = 2
    low: float = 0.0
    high: float = math.inf

    @property
    def label(self) -> str:
        return f"{self.name}, {self.unit}" if self.unit else self.name

    @property
    def factor(self) -> int:
        return 100 if self.unit == "%" else 1

    def write(self, value: float | None, signed: bool = False) -> str:
        return MISSING if value is None else f"{value * self.factor:{'+' if signed else ''}z.{self.places}f}"

    def write_interval(self, low: float | None, high: float | None) -> str:
        return "" if low is None else f"[{self.write(low)}, {self.write(high)}]"


SUCCESS = Measure("success", "Success", "Stopped within the success radius of the goal.", "%", 1, high=1)
SECONDS = Measure("seconds", "Time", "From the first view to stopping.", "s", 1)
CHECKS = Measure("checks", "Checks", "Goal checks made, in conditions that offer them.")
SCORES = [
    SUCCESS,
    Measure("nav_error", "Navigation error", "Distance on foot from where the participant stopped to the goal.", "m"),
    Measure("spl", "SPL", "Success weighted by path length, from 0 to 1.", places=3, high=1),
    Measure("ndtw", "nDTW", "How closely the walk follows the route, from 0 to 1.", places=3, high=1),
    Measure("sdtw", "SDTW", "nDTW if the trial succeeded, and otherwise 0.", places=3, high=1),
    SECONDS,
    CHECKS,
]


def measures_of(config: StudyConfig) -> list[Measure]:
    return SCORES + [
        Measure(
            f"rating_{question.id}",
            f"Rating: {question.id}",
            f"“{question.text}” From 1 ({question.labels[0]}) to {len(question.labels)} ({question.labels[-1]}).",
            low=1,
            high=len(question.labels),
        )
        for question in config.questions
    ]
