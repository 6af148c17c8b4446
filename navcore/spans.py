from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

DELETE = ""


@dataclass(frozen=True)
class Span:
    """Characters [start, end) of an instruction, counted in Unicode code points."""

    start: int
    end: int
    suggestions: tuple[str, ...] = ()  # replacements, best first; DELETE removes the span
    probability: float = 1.0  # that the span is a hallucination

    def text(self, instruction: str) -> str:
        return instruction[self.start : self.end]

    def overlaps(self, other: Span) -> bool:
        return self.start < other.end and other.start < self.end

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"suggestions": list(self.suggestions)}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Span:
        return cls(stored["start"], stored["end"], tuple(stored["suggestions"]), stored["probability"])


def segments(instruction: str, spans: Sequence[Span]) -> Iterator[tuple[str, int | None]]:
    """The instruction in pieces, each with its place among `spans`, which are in order and apart, or with None."""
    position = 0
    for number, span in enumerate(spans):
        yield instruction[position : span.start], None
        yield span.text(instruction), number
        position = span.end
    yield instruction[position:], None
