from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from navcore.highlights import MAX_HIGHLIGHTS, choose_highlights
from navcore.spans import Span

VIEWS = "views"  # the evidence of a model that was shown the route's pictures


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

    def highlights(
        self, instruction: str, threshold: float | None = None, cap: int = MAX_HIGHLIGHTS, *, merge: bool = True
    ) -> list[Span]:
        """A clause is joined into one highlight if all of its phrases are flagged. That can be known only of our
        detector, which scores every phrase and names its evidence; other sources list the spans that they doubt."""
        merge = merge and self.evidence not in ("", VIEWS)
        return choose_highlights(instruction, self.spans, self._or_own(threshold), cap, merge=merge)

    def on_phrases(self, instruction: str, phrases: Sequence[tuple[int, int]] | None) -> tuple[Span, ...]:
        """The spans as a judgement of the given phrases, so that sources that cut the text differently compare.

        A phrase takes the likeliest span that touches it. A span that touches none is kept.
        """
        if not phrases or {(span.start, span.end) for span in self.spans} == set(phrases):
            return self.spans
        judged = []
        for phrase in (Span(start, end, (), 0.0) for start, end in phrases):
            span = max(filter(phrase.overlaps, self.spans), key=lambda span: span.probability, default=phrase)
            before, after = instruction[phrase.start : span.start], instruction[span.end : phrase.end]
            inside = phrase.start <= span.start and span.end <= phrase.end
            suggestions = tuple(text and before + text + after for text in span.suggestions if inside or not text)
            judged.append(Span(phrase.start, phrase.end, suggestions, span.probability))
        return (*judged, *(span for span in self.spans if not any(map(span.overlaps, judged))))

    def flagged(self, threshold: float | None = None) -> list[Span]:
        return [span for span in self.spans if span.probability >= self._or_own(threshold)]

    def unexplained(self, threshold: float | None = None) -> list[Span]:
        """The flagged spans for which no reason has been worded."""
        worded = {(entry["start"], entry["end"]) for entry in self.reasons or ()}
        return [span for span in self.flagged(threshold) if (span.start, span.end) not in worded]

    def reason(self, highlight: Span, threshold: float | None = None) -> str | None:
        """A highlight that covers a whole clause takes the first reason that was chosen for a flagged phrase in it."""
        chosen = {(entry["start"], entry["end"]): entry["chosen"] for entry in self.reasons or ()}
        inside = (span for span in self.flagged(threshold) if highlight.start <= span.start < span.end <= highlight.end)
        return next(filter(None, (chosen.get((span.start, span.end)) for span in inside)), None)

    def _or_own(self, threshold: float | None) -> float:
        return self.threshold if threshold is None else threshold
