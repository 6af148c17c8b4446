from dataclasses import dataclass

from navcore.errors import InputError
from navcore.formats.records import brief


@dataclass(frozen=True)
class Question:
    """What is asked about every text, and its two answers."""

    wording: str
    labels: tuple[str, ...]

    def __post_init__(self) -> None:
        if not self.wording.strip():
            raise InputError("the question is empty")
        if len(self.labels) != 2 or len({label.strip().casefold() for label in self.labels} - {""}) != 2:
            raise InputError(
                f"PEX needs exactly two different labels, as in yes,no, not {brief(','.join(self.labels))}"
            )

    def label(self, written: str) -> str:
        """The label that a file's cell names, in any letter case."""
        for label in self.labels:
            if label.casefold() == written.strip().casefold():
                return label
        raise InputError(f"{brief(written)} is a third label; the two labels are {' and '.join(self.labels)}")

    @classmethod
    def parse(cls, wording: str, labels: str) -> Question:
        """`labels` is "A,B"."""
        return cls(wording.strip(), tuple(label.strip() for label in labels.split(",")))


@dataclass(frozen=True)
class Case:
    """An explanation of a prediction about a text. Without a prediction, the model's own is explained."""

    text: str
    explanation: str
    prediction: str | None = None
