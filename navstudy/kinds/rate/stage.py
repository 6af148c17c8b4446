import random
from collections.abc import Iterator
from typing import Literal

from navstudy.kinds.events import schema
from navstudy.kinds.guided.judging import check_question
from navstudy.kinds.guided.stage import GuidedEvents, GuidedProgress, GuidedStage, GuidedState
from navstudy.kinds.stage import Row
from navstudy.models import Stimulus, Trial


class RateState(GuidedState):
    kind: Literal["rate"]
    instruction: str


class RateStage(GuidedStage[GuidedProgress]):
    events = schema(GuidedEvents)
    progress_type = GuidedProgress

    def told(self, progress: GuidedProgress) -> RateState:
        return {"kind": "rate", "instruction": self.task.instruction, **self.guidance(progress)}

    def passed(self, progress: GuidedProgress) -> bool:
        """A right instruction must be rated above the middle of the scale, and a wrong one below it."""
        question = check_question(self.config)
        if question is None or self.gold is None:
            return True
        middle = (len(question.labels) + 1) / 2
        answer = progress.ratings.get(question.id, middle)
        return bool(answer < middle if self.gold else answer > middle)

    def row(self, trial: Trial) -> Row:
        return super().row(trial) | {"hallucinated": None if self.gold is None else bool(self.gold)}

    def outcome(self, progress: Row) -> str:
        return ", ".join(f"{question}: {answer}" for question, answer in progress["ratings"].items())

    def simulated_work(self, chance: random.Random) -> Iterator[Row]:
        if self.role != Stimulus.Role.ROUTE and (question := check_question(self.config)):
            yield {"kind": "answer", "question": question.id, "value": 1 if self.gold else len(question.labels)}
