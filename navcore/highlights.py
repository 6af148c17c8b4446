"""HEAR's display rules: which of an instruction's scored spans a participant sees."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

from navcore.spans import DELETE, Span

MAX_HIGHLIGHTS = 3
MAX_SUGGESTIONS = 3
CLAUSE_BREAK = re.compile(r"[.,;!?。，；！？।]|\b(?:and then|and|then)\b", re.IGNORECASE)


def choose_highlights(
    instruction: str, spans: Sequence[Span], threshold: float = 0.5, cap: int = MAX_HIGHLIGHTS, *, merge: bool = True
) -> list[Span]:
    """The `cap` likeliest flagged spans, in reading order, without overlaps.

    With `merge`, `spans` are all the scored phrases, and a clause whose phrases are all flagged becomes one highlight.
    """
    flagged = [span for span in spans if span.probability >= threshold]
    clauses = list(_flagged_clauses(instruction, spans, threshold)) if merge else []
    chosen: list[Span] = []
    for span in sorted(clauses + flagged, key=lambda span: (-span.probability, span.start - span.end, span.start)):
        if len(chosen) < cap and not any(span.overlaps(other) for other in chosen):
            others = [text for text in dict.fromkeys(span.suggestions) if text != span.text(instruction)]
            chosen.append(replace(span, suggestions=tuple(others[:MAX_SUGGESTIONS])))
    return sorted(chosen, key=lambda span: span.start)


def _flagged_clauses(instruction: str, spans: Sequence[Span], threshold: float) -> Iterator[Span]:
    blanked = CLAUSE_BREAK.sub(lambda found: "\0" * len(found[0]), instruction)
    for clause in re.finditer(r"[^\0\s](?:[^\0]*[^\0\s])?", blanked):
        start, end = clause.span()
        inside = sorted((s for s in spans if start <= s.start and s.end <= end), key=lambda s: -s.probability)
        if len(inside) < 2 or inside[-1].probability < threshold:
            continue
        rewrites = [
            [text and instruction[start : s.start] + text + instruction[s.end : end] for text in s.suggestions]
            for s in inside
        ]
        ranked = [text for rank in zip_longest(*rewrites) for text in rank if text is not None]
        if DELETE not in ranked[:MAX_SUGGESTIONS]:
            ranked.insert(MAX_SUGGESTIONS - 1, DELETE)
        yield Span(start, end, tuple(ranked), inside[0].probability)
