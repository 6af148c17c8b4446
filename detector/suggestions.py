"""Ranks a span's corrections: replacements by P(intrinsic) × P(replacement), and deletion by 1 - P(intrinsic)."""

from collections.abc import Container, Iterator

import numpy as np

from detector.judging import Verdict
from navcore.spans import DELETE
from navmodels.language.directions import DIRECTIONS, nearest_common
from navmodels.language.landmarks import LANDMARKS, ROOMS, VAGUE, family
from navmodels.language.phrases import Phrase
from navmodels.language.rewriting import reword, rivals

MAX_REPLACEMENTS = 4
# The aligner does not know that speakers seldom take a room for an object, or name the same landmark twice.
UNLIKELY = 0.3


def suggest(instruction: str, verdict: Verdict, intrinsic: float, named: Container[str] = ()) -> tuple[str, ...]:
    """Best first. Deletion is always among them, and no two mean nearly the same as each other or as the original.

    `named` holds the families of the landmarks that the instruction names.
    """
    ranked = [(1 - intrinsic, DELETE)]
    if verdict.phrase and verdict.action and verdict.chances is not None:
        has_landmark = verdict.action.landmark is not None
        for chance, meaning in _meanings(verdict.phrase, verdict.chances, named):
            text = reword(instruction, verdict.phrase, meaning, has_landmark=has_landmark)
            if text := text and _for_span(instruction, verdict, verdict.phrase, text):
                ranked.append((intrinsic * chance, text))
            if len(ranked) > MAX_REPLACEMENTS:
                break
    return tuple(dict.fromkeys(text for _, text in sorted(ranked, key=lambda entry: -entry[0])))


def _meanings(phrase: Phrase, chances: np.ndarray, named: Container[str]) -> Iterator[tuple[float, str]]:
    """Other meanings, likeliest first, with their chances given that the phrase is wrong. A family counts as one."""
    names, family_of = (DIRECTIONS, nearest_common) if phrase.kind == "direction" else (LANDMARKS, family)
    allowed = set(rivals(phrase.meaning)) if phrase.kind == "direction" else set(LANDMARKS) - VAGUE
    families: dict[str, list] = {}
    for chance, name in sorted(zip(chances.tolist(), names, strict=False), reverse=True):
        if name in allowed and family_of(name) != family_of(phrase.meaning):
            crosses = phrase.kind != "direction" and (name in ROOMS) != (phrase.kind == "room")
            families.setdefault(family_of(name), [0.0, name])[0] += chance * UNLIKELY ** (
                crosses + (family(name) in named)
            )
    total = sum(chance for chance, _ in families.values()) or 1.0
    return ((chance / total, name) for chance, name in sorted(families.values(), reverse=True))


def _for_span(instruction: str, span: Verdict, phrase: Phrase, text: str) -> str | None:
    """The same rewrite as a replacement of `span`, which may be wider or narrower than the phrase."""
    first, last = min(span.start, phrase.start), max(span.end, phrase.end)
    whole = instruction[first : phrase.start] + text + instruction[phrase.end : last]
    before, after = instruction[first : span.start], instruction[span.end : last]
    fits = whole.startswith(before) and whole.endswith(after) and len(whole) > len(before) + len(after)
    return whole[len(before) : len(whole) - len(after)] if fits else None
