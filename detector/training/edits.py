"""Changes to an instruction's text that leave a record of what is now wrong and how to put it right."""

from collections.abc import Iterable
from typing import NamedTuple

from navcore.spans import Span


class Edit(NamedTuple):
    start: int
    end: int
    text: str
    wrong: int  # how many of the first characters of `text` are the error
    correction: str
    kind: str = ""

    def touches(self, other: Edit) -> bool:
        return self.start <= other.end and other.start <= self.end


class Corrupted(NamedTuple):
    instruction: str
    errors: tuple[Span, ...]  # each with its correction as its one suggestion
    edits: tuple[Edit, ...]  # one for each error

    @classmethod
    def of(cls, instruction: str, edits: Iterable[Edit]) -> Corrupted:
        text, read, errors, ordered = "", 0, [], tuple(sorted(edits))
        for edit in ordered:
            text += instruction[read : edit.start]
            errors.append(Span(len(text), len(text) + edit.wrong, (edit.correction,)))
            text, read = text + edit.text, edit.end
        return cls(text + instruction[read:], tuple(errors), ordered)

    def moved(self, offset: int) -> int:
        """Where a phrase that began at `offset` in the correct instruction begins now."""
        return offset + sum(len(edit.text) - (edit.end - edit.start) for edit in self.edits if edit.end <= offset)
