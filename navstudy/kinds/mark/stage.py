import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Annotated, Literal, TypedDict

from pydantic import ConfigDict, Field, StringConstraints, with_config

from navcore.scenes import Scene
from navcore.spans import DELETE, Span
from navcore.tasks import Task
from navstudy.kinds.events import Entry, Place, Refused, schema
from navstudy.kinds.guided.stage import GuidedEvents, GuidedProgress, GuidedStage, GuidedState
from navstudy.kinds.stage import Row
from navstudy.models import Stimulus, Trial

MAX_MARKS = 50
LONGEST_CORRECTION = 200
STRAY_WORDS = 4  # how many right words a passing answer may mark along with the wrong ones

Correction = Annotated[str, StringConstraints(max_length=LONGEST_CORRECTION, pattern=r"^[^\x00-\x1f]*$")]
Words = Sequence[Sequence[int]]  # each word's start and end


@with_config(ConfigDict(extra="forbid"))
class Mark(TypedDict):
    """Words `first` to `last` are wrong. An empty correction deletes them, and null is one that is still to come."""

    first: Place
    last: Place
    correction: Correction | None


class Marks(Entry):
    """All the marks as they now stand, in reading order."""

    kind: Literal["marks"]
    marks: list[Mark] = Field(max_length=MAX_MARKS)


@dataclass
class MarkProgress(GuidedProgress):
    marks: list[Mark] = field(default_factory=list)


class MarkState(GuidedState):
    kind: Literal["mark"]
    pieces: list[str]  # the instruction, cut so that every second piece is a word
    marks: list[Mark]
    mostMarks: int
    longestCorrection: int


def span_of(mark: Mark, words: Words) -> Span:
    corrections = () if mark["correction"] is None else (mark["correction"].strip(),)
    return Span(words[mark["first"]][0], words[mark["last"]][1], corrections)


def marked_words(marks: Sequence[Mark]) -> set[int]:
    return {word for mark in marks for word in range(mark["first"], mark["last"] + 1)}


def words_in(span: Span, words: Words) -> list[int]:
    return [number for number, (start, end) in enumerate(words) if start < span.end and span.start < end]


def scores_of(marks: Sequence[Mark], words: Words, gold: Sequence[Span] | None) -> Row:
    spans = [span_of(mark, words) for mark in marks]
    return {
        "marks": len(marks),
        "words_marked": len(marked_words(marks)),
        "recall": sum(any(map(error.overlaps, spans)) for error in gold) / len(gold) if gold else None,
        "precision": sum(any(map(s.overlaps, gold)) for s in spans) / len(spans)
        if spans and gold is not None
        else None,
    }


class MarkStage(GuidedStage[MarkProgress]):
    events = schema(GuidedEvents | Marks)
    progress_type = MarkProgress

    def __init__(self, stimulus: Stimulus, scene: Scene, task: Task) -> None:
        super().__init__(stimulus, scene, task)
        self.words: Words = stimulus.content["words"]

    def take(self, progress: MarkProgress, event: Entry) -> None:
        if not isinstance(event, Marks):
            return super().take(progress, event)
        if not all(mark["first"] <= mark["last"] < len(self.words) for mark in event.marks):
            raise Refused("there are no such words")
        if any(one["last"] >= following["first"] for one, following in pairwise(event.marks)):
            raise Refused("marks come in reading order, and do not overlap")
        progress.marks = event.marks

    def check_complete(self, progress: MarkProgress) -> None:
        for span in self.spans(progress.marks):
            if span.suggestions in ((), (span.text(self.task.instruction),)):
                raise Refused("each mark needs a correction that changes its words")

    def spans(self, marks: Sequence[Mark]) -> list[Span]:
        return [span_of(mark, self.words) for mark in marks]

    def told(self, progress: MarkProgress) -> MarkState:
        text = self.task.instruction
        cuts = [0, *(end for word in self.words for end in word), len(text)]
        return {
            "kind": "mark",
            "pieces": [text[start:end] for start, end in pairwise(cuts)],
            "marks": progress.marks,
            "mostMarks": MAX_MARKS,
            "longestCorrection": LONGEST_CORRECTION,
            **self.guidance(progress),
        }

    def passed(self, progress: MarkProgress) -> bool:
        """Every known error is marked, and little else. A right instruction must be left as it is."""
        if self.gold is None:
            return True
        marked, errors = marked_words(progress.marks), [set(words_in(error, self.words)) for error in self.gold]
        found = all(marked & error for error in errors if error)
        return found and len(marked.difference(*errors)) <= STRAY_WORDS * len(errors)

    def row(self, trial: Trial) -> Row:
        return super().row(trial) | scores_of(trial.progress["marks"], self.words, self.gold)

    def outcome(self, progress: Row) -> str:
        return self._listed(progress["marks"]) or "No mistakes"

    def event_row(self, row: Row) -> Row:
        return row | {"marks": self._listed(row["marks"])} if row["kind"] == "marks" else row

    def _listed(self, marks: Sequence[Mark]) -> str:
        return " | ".join(
            " → ".join([span.text(self.task.instruction), *(words or "(delete)" for words in span.suggestions)])
            for span in self.spans(marks)
        )

    def simulated_work(self, chance: random.Random) -> Iterator[Row]:
        """Deletes most known errors, and on the study's routes sometimes another word."""
        careless = self.role == Stimulus.Role.ROUTE
        errors = [words_in(error, self.words) for error in self.gold or () if not careless or chance.random() < 0.8]
        if careless and self.words and chance.random() < 0.3:
            errors.append([chance.randrange(len(self.words))])
        marks: list[Mark] = []
        for words in sorted(filter(None, errors))[:MAX_MARKS]:
            if not marks or marks[-1]["last"] < words[0]:
                marks.append({"first": words[0], "last": words[-1], "correction": DELETE})
        yield {"kind": "marks", "marks": marks}
