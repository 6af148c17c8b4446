import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NotRequired, TypedDict

import numpy as np

from navcore.metrics import METRICS, score_walk
from navcore.scenes import Scene
from navcore.spans import Span, segments
from navcore.tasks import Task
from navstudy.kinds.events import Entry, Move, Refused, schema
from navstudy.kinds.follow.choices import describe_choice
from navstudy.kinds.follow.conditions import aids
from navstudy.kinds.follow.events import Choice, Choose, Events, OnHighlight, Plain, Rate
from navstudy.kinds.follow.measures import first_check_success
from navstudy.kinds.questions import answers_line, check_answers, simulated_answer
from navstudy.kinds.stage import DONE, WALKING, Progress, Row, Stage
from navstudy.models import Stimulus, Trial

RATING = "rating"


@dataclass
class FollowProgress(Progress):
    checks: int = 0
    reached: bool | None = None  # the last goal check's answer
    verdict: bool | None = None  # the same, until the participant moves
    first_reached: bool | None = None  # the first goal check's answer
    opened: list[int] = field(default_factory=list)
    reasons: list[int] = field(default_factory=list)  # the highlights whose reasons were opened
    choices: dict[str, Choice] = field(default_factory=dict)  # by the highlight's place, as JSON keys are text


class Segment(TypedDict):
    text: str
    highlight: NotRequired[int]
    suggestions: NotRequired[Sequence[str]]
    reason: NotRequired[str]


class FollowState(TypedDict):
    kind: Literal["follow"]
    segments: list[Segment]
    goalCheck: bool
    checksLeft: int | None
    verdict: bool | None
    choices: dict[str, Choice]


class FollowStage(Stage[FollowProgress]):
    events = schema(Events)
    progress_type = FollowProgress
    phases = {"rate": [RATING], "show": [WALKING, RATING], "visibility": [WALKING, RATING]}
    endings = ("stop", "rate")

    def __init__(self, stimulus: Stimulus, scene: Scene, task: Task) -> None:
        super().__init__(stimulus, scene, task)
        if self.role == Stimulus.Role.PRACTICE:
            self.questions = []
        self.aids = aids(self.condition)
        self.highlights = tuple(map(Span.from_json, stimulus.highlights))
        self.reasons = {place: reason for place, reason in enumerate(stimulus.reasons) if reason}
        # How many suggestions each highlight offers; empty where highlights do not open.
        self.offered = [len(span.suggestions) for span in self.highlights] if self.aids.suggestions else []
        self.check_limit = self.aids.goal_check_limit if self.aids.goal_check else 0  # None is any number

    @cached_property
    def at_goal(self) -> frozenset[int]:
        """Worked out when first needed, which in an export is never."""
        to_goal, _ = self.scene.ways_from(self.scene.index[self.task.path[-1]])
        return frozenset(np.flatnonzero(to_goal < self.config.success_radius).tolist())

    def take(self, progress: FollowProgress, event: Entry) -> None:
        match event:
            case OnHighlight(kind="reason"):
                if event.highlight not in self.reasons:
                    raise Refused("that highlight has no reason")
                progress.reasons = sorted({*progress.reasons, event.highlight})
            case OnHighlight() | Choose() if event.highlight >= len(self.offered):
                raise Refused("there is no such highlight to open")
            case OnHighlight(kind="open"):
                progress.opened = sorted({*progress.opened, event.highlight})
            case OnHighlight(kind="undo"):
                progress.choices.pop(str(event.highlight), None)
            case Choose():
                if isinstance(event.choice, int) and event.choice >= self.offered[event.highlight]:
                    raise Refused("there is no such suggestion")
                progress.choices[str(event.highlight)] = event.choice
            case Plain(kind="check"):
                if self.check_limit is not None and progress.checks >= self.check_limit:
                    raise Refused("no goal checks are left")
                progress.checks, progress.reached = progress.checks + 1, progress.at in self.at_goal
                progress.verdict = progress.reached
                if progress.checks == 1:
                    progress.first_reached = progress.reached
            case Move():
                super().take(progress, event)
                progress.verdict = None
            case Plain(kind="stop"):
                progress.phase = RATING if self.questions else DONE
            case Rate():
                check_answers(self.questions, event.answers)
                progress.phase, progress.ratings = DONE, event.answers
            case _:
                super().take(progress, event)

    def to_log(self, progress: FollowProgress, event: Entry) -> Row:
        """A goal check is stored with the answer that the server gave."""
        return {"reached": progress.reached} if event.kind == "check" else super().to_log(progress, event)

    def from_log(self, seq: int, t: int, kind: str, data: Row) -> Entry:
        return super().from_log(seq, t, kind, {} if kind == "check" else data)

    def told(self, progress: FollowProgress) -> FollowState:
        limit = self.check_limit
        return {
            "kind": "follow",
            "segments": self._segments(),
            "goalCheck": limit != 0,
            "checksLeft": None if limit is None else limit - progress.checks,
            "verdict": progress.verdict,
            "choices": progress.choices,
        }

    def _segments(self) -> list[Segment]:
        """The text is cut here because browsers count characters in UTF-16, and offsets are in code points."""
        parts: list[Segment] = []
        for text, number in segments(self.task.instruction, self.highlights):
            parts.append({"text": text} if number is None else {"text": text, "highlight": number})
            if number is not None and self.aids.suggestions:
                parts[-1]["suggestions"] = self.highlights[number].suggestions
            if number in self.reasons:
                parts[-1]["reason"] = self.reasons[number]
        return parts

    def reply(self, progress: FollowProgress) -> Row:
        return {"reached": progress.reached}

    def passed(self, progress: FollowProgress) -> bool:
        return progress.at in self.at_goal

    def scores(self, progress: FollowProgress, path: Sequence[str]) -> Row:
        scores: Row = score_walk(self.scene, self.task, path, self.config.success_radius)
        return (
            scores | {name: bool(scores[name]) for name in ("success", "oracle_success")} | {"checks": progress.checks}
        )

    def row(self, trial: Trial) -> Row:
        return {name: getattr(trial, name) for name in (*METRICS, "checks")} | {
            "first_check_success": first_check_success(trial.progress, trial.success, trial.checks),
            "highlights": len(self.highlights),
            "highlights_opened": len(trial.progress["opened"]) if trial.started_at else None,
            "reasons_opened": len(trial.progress["reasons"]),
            "corrections": sum(isinstance(choice, int) for choice in trial.progress["choices"].values()),
        }

    def outcome(self, progress: Row) -> str:
        return "Reached" if progress["at"] in self.at_goal else "Missed"

    def event_row(self, row: Row) -> Row:
        if row["kind"] == "choose":
            row["choice"], row["replacement"] = describe_choice(self.highlights[row["highlight"]], row["choice"])
        elif row["kind"] == "rate":
            row["answers"] = answers_line(row["answers"])
        return row

    def simulate(self, path: Sequence[str], chance: random.Random) -> Iterator[Row]:
        """Suggestions and ratings are picked at random, and do not change the walk."""
        for highlight in self.reasons:
            if chance.random() < 0.5:
                yield {"kind": "reason", "highlight": highlight}
        for highlight, offered in enumerate(self.offered):
            if chance.random() < 0.7:
                yield {"kind": "open", "highlight": highlight}
                choice = chance.choice([*range(offered), "original", "none"])
                yield {"kind": "choose", "highlight": highlight, "choice": choice}
        yield from self.simulated_moves(path)
        if self.check_limit != 0:
            yield {"kind": "check"}
        yield {"kind": "stop"}
        if self.questions:
            yield {"kind": "rate", "answers": {q.id: simulated_answer(q, chance) for q in self.questions}}
