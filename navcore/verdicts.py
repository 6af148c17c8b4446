from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from navcore.highlights import MAX_HIGHLIGHTS, choose_highlights
from navcore.spans import Span


@dataclass(frozen=True)
class Verdict:
    """What one source, such as our detector or someone's model, said of one task."""

    spans: tuple[Span, ...] = ()  # every phrase that it scored, flagged or not
    threshold: float = 0.5  # the probability from which the source itself flags a span
    version: str = ""  # equal for verdicts of the same weights and settings
    evidence: str = ""  # what it knew of the scene
    error: str | None = None  # why it could not judge the task; it then has no spans
    model: Mapping[str, Any] = field(default_factory=dict)  # what else is known of the source, such as its prompt
    reasons: tuple[Mapping[str, Any], ...] | None = None  # {start, end, candidates: [{text, pex}], chosen} for a span
    reasons_reviewed: bool = False

    def highlights(self, instruction: str, threshold: float | None = None, cap: int = MAX_HIGHLIGHTS) -> list[Span]:
        return choose_highlights(instruction, self.spans, self.threshold if threshold is None else threshold, cap)
