"""What is measured in each trial, and how its numbers are written."""

import math
from dataclasses import dataclass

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
    group: str = "Effort and ratings"  # the title of the table that it stands in
    beside: str = ""  # the key of a measure without which this one can mislead

    @property
    def label(self) -> str:
        return f"{self.name}, {self.unit}" if self.unit else self.name

    @property
    def factor(self) -> int:
        return 100 if self.unit == "%" else 1

    @property
    def difference_unit(self) -> str:
        return "points" if self.unit == "%" else self.unit

    def write(self, value: float | None, signed: bool = False) -> str:
        return MISSING if value is None else f"{value * self.factor:{'+' if signed else ''}z.{self.places}f}"

    def write_amount(self, difference: float) -> str:
        return f"{difference * self.factor:g} {self.difference_unit}".rstrip()

    def write_interval(self, low: float | None, high: float | None) -> str:
        return "" if low is None else f"[{self.write(low)}, {self.write(high)}]"
