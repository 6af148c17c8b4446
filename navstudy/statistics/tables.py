"""Results as tables of text, so that the terminal, LaTeX and the pages round and word every number alike."""

from dataclasses import dataclass

from navstudy.statistics.estimates import Estimate
from navstudy.statistics.measures import Measure


@dataclass(frozen=True)
class Cell:
    text: str
    detail: str = ""  # an interval, or what a share is out of
    marked: bool = False


@dataclass(frozen=True)
class Table:
    title: str
    note: str
    head: list[str]
    rows: list[tuple[str, list[Cell]]]


def mean_cell(measure: Measure, estimate: Estimate, usual_n: int | None = None) -> Cell:
    fewer = f" n = {estimate.n}" if estimate.n and estimate.n != usual_n else ""
    return Cell(measure.write(estimate.mean), (measure.write_interval(estimate.low, estimate.high) + fewer).strip())


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
