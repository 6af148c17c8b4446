"""Axes, and the planner's plot."""

import math
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Axis:
    """Maps values from the first tick to the last onto pixels from `start` to `end`."""

    ticks: list[float]
    start: float
    end: float

    @classmethod
    def covering(cls, low: float, high: float, start: float, end: float) -> Axis:
        rough = (high - low or 1) / 5
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(size * power for size in (1, 2, 5, 10) if size * power >= rough * (1 - 1e-9))
        first = math.floor(low / step + 1e-9)
        last = max(first + 1, math.ceil(high / step - 1e-9))
        return cls([n * step for n in range(first, last + 1)], start, end)

    def __call__(self, value: float) -> float:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(self.start + share * (self.end - self.start), 1)

    def marks(self, factor: int = 1) -> list[tuple[float, str]]:
        return [(self(tick), f"{tick * factor:,g}") for tick in self.ticks]


@dataclass(frozen=True)
class PowerPlot:
    points: list[tuple[float, float]]
    across: list[tuple[float, str]]
    up: list[tuple[float, str]]
    target: float


def power_plot(curve: Sequence[tuple[int, float]], target: float) -> PowerPlot:
    """Power against participants, in a plot 540 wide and 250 high."""
    across, up = Axis.covering(0, curve[-1][0], 48, 516), Axis.covering(0, 1, 204, 12)
    return PowerPlot([(across(size), up(power)) for size, power in curve], across.marks(), up.marks(100), up(target))
