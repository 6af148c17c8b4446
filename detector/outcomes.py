"""Sets annotations beside gold spans."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from detector.annotation import Annotation
from navcore.errors import InputError
from navcore.highlights import choose_highlights
from navcore.spans import DELETE, Span
from navcore.tasks import Task
from navmodels.language.phrases import find_phrases, lowered

UNRANKED = 99


class Shown(NamedTuple):
    """One instruction's highlights, against its gold spans."""

    route: str
    highlights: int
    right: int  # highlights that touch an error
    errors: int
    caught: int  # errors that a highlight touches
    judged: bool
    marked: int  # characters in highlights
    length: int

    @classmethod
    def of(cls, task: Task, spans: Sequence[Span], threshold: float, judged: bool = True) -> Shown:
        shown, gold = choose_highlights(task.instruction, spans, threshold), _gold(task)
        right = sum(any(map(span.overlaps, gold)) for span in shown)
        caught, marked = sum(any(map(e.overlaps, shown)) for e in gold), sum(s.end - s.start for s in shown)
        return cls(_route(task), len(shown), right, len(gold), caught, judged, marked, len(task.instruction))


@dataclass(frozen=True)
class Outcomes:
    """Each array has one entry for each span."""

    shown: Sequence[Shown]  # one for each instruction
    route: NDArray
    kind: NDArray
    wrong: NDArray
    deleted: NDArray  # its gold correction is deletion
    probability: NDArray
    flagged: NDArray
    rank: NDArray  # of its best gold correction among the suggestions, from 1
    repeated: NDArray  # its sentence has been said before

    def __getitem__(self, chosen: NDArray) -> Outcomes:
        return Outcomes(self.shown, *(getattr(self, field.name)[chosen] for field in fields(self)[1:]))

    @classmethod
    def of(cls, tasks: Sequence[Task], annotations: Sequence[Annotation], thresholds: Sequence[float]) -> Outcomes:
        """A gold span that the detector did not score, for whatever reason, counts as a miss."""
        rows, shown = [], []
        for task, annotation, threshold in zip(tasks, annotations, thresholds, strict=True):
            shown.append(Shown.of(task, annotation.spans, threshold, not annotation.error))
            phrases, repeats = find_phrases(task.instruction), _repeated_sentences(task.instruction)
            scored = annotation.spans or [Span(start, end, (), 0.0) for start, end in task.spans or ()]
            missed = [Span(g.start, g.end, (), 0.0) for g in _gold(task) if not any(map(g.overlaps, scored))]
            for span in (*scored, *missed):
                error = error_at(task, span.start, span.end)
                kind = next((p.kind for p in reversed(phrases) if span.overlaps(Span(p.start, p.end))), "object")
                verdict = span.probability, span.probability >= threshold
                rank = _rank(task.instruction, span, error) if error else UNRANKED
                deleted, repeated = bool(error and DELETE in error.suggestions), any(map(span.overlaps, repeats))
                rows.append((_route(task), kind, bool(error), deleted, *verdict, rank, repeated))
        if not rows:
            raise InputError("there are no spans to evaluate")
        return cls(shown, *map(np.array, zip(*rows, strict=True)))


def _route(task: Task) -> str:
    return f"{task.scan}/{task.path_id}"


def _gold(task: Task) -> tuple[Span, ...]:
    if task.gold is None:
        raise InputError(f"task {task.instr_id} has no gold labels: give it gold_spans, or HEAR's id2label")
    return task.gold


def error_at(task: Task, start: int, end: int) -> Span | None:
    """HEAR labels each span by itself, and a few overlap. Gold that is not among a task's spans counts by overlap."""
    errors = {(error.start, error.end): error for error in _gold(task)}
    if errors.keys() <= set(task.spans or ()):
        return errors.get((start, end))
    return next((error for error in errors.values() if error.overlaps(Span(start, end))), None)


def _rank(instruction: str, span: Span, error: Span) -> int:
    """A suggestion is right if it gives the same text as a gold correction. A synonym does not count."""

    def corrected(place: Span, text: str) -> list[str] | None:
        return lowered(instruction[: place.start] + text + instruction[place.end :]).split() if text else None

    answers = [corrected(error, text) for text in error.suggestions]
    return next((n for n, text in enumerate(span.suggestions, 1) if corrected(span, text) in answers), UNRANKED)


def _repeated_sentences(instruction: str) -> list[Span]:
    said: dict[tuple[str, ...], int] = {}
    sentences = re.finditer(r"[^.!?]+", lowered(instruction))
    return [Span(*s.span()) for s in sentences if said.setdefault(tuple(s[0].split()), s.start()) != s.start()]
