"""Who writes the optimised explanations: the fine-tuned model, with one more adapter for each round of DPO.

A small model hardly reads the label that it is asked to explain. Whatever one writer learns for one label, it therefore
also writes for the other, where it does harm. So by default each label has a writer of its own.
"""

from collections.abc import Sequence
from typing import NamedTuple

from speaker.pex.run.folder import Row
from speaker.pex.run.settings import Settings


class Writer(NamedTuple):
    labels: Sequence[str]  # the predictions that it explains
    subfolder: str  # of each step's folder
    rounds: list[str]  # the folder of each round, with its adapter

    def own(self, predicted: Sequence[Row]) -> list[Row]:
        return [row for row in predicted if row["prediction"] in self.labels]


def writers(settings: Settings) -> list[Writer]:
    def writer(labels: Sequence[str], subfolder: str) -> Writer:
        later = [f"train{subfolder}/round-{number}" for number in range(2, settings.dpo_rounds + 1)]
        return Writer(labels, subfolder, [f"train{subfolder}", *later])

    if settings.writers == 1:
        return [writer(settings.asked.labels, "")]
    return [writer([label], f"/label-{number}") for number, label in enumerate(settings.asked.labels, 1)]
