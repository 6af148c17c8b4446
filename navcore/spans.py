from collections.abc import Mapping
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

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"suggestions": list(self.suggestions)}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Span":
        return cls(stored["start"], stored["end"], tuple(stored["suggestions"]), stored["probability"])
