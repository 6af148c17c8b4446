from dataclasses import dataclass
from itertools import compress
from typing import Any

from numpy.typing import NDArray

from navstudy.statistics.measures import Measure
from navstudy.statistics.sample import Floats, Sample


@dataclass(frozen=True)
class Observations:
    """A study's counted trials, in the order of the export. A condition's label is its number in the study.

    A trial has one row for each condition that it says something about: one as a rule, and two if it compares them.
    """

    sample: Sample
    measures: list[Measure]
    values: Floats  # (rows, measures); NaN was not recorded
    trials: list[dict[str, Any]]  # each row's trial: its stored fields, with its progress
    stimuli: dict[int, dict[str, Any]]

    def __getitem__(self, kept: NDArray) -> Observations:
        """`kept` is true or false for each row."""
        trials = list(compress(self.trials, kept))
        return Observations(self.sample[kept], self.measures, self.values[kept], trials, self.stimuli)

    @property
    def paired(self) -> bool:
        """If trials compare conditions, one's gain is another's loss, and a mean over all of them says nothing."""
        return len({trial["id"] for trial in self.trials}) < len(self.trials)

    def column(self, measure: Measure) -> Floats:
        return self.values[:, self.measures.index(measure)]
