import random
from collections.abc import Iterator
from typing import Literal

from navcore.scenes import Scene
from navcore.tasks import Task
from navstudy.kinds.events import schema
from navstudy.kinds.guided.judging import check_question
from navstudy.kinds.guided.stage import GuidedEvents, GuidedProgress, GuidedStage, GuidedState
from navstudy.kinds.stage import Row
from navstudy.models import Stimulus, Trial

CHOICES = ["A", "B", "Neither"]  # an answer is a place in this list, from 1
A, B, NEITHER = 1, 2, 3


class CompareState(GuidedState):
    kind: Literal["compare"]
    instructions: list[str]


class CompareStage(GuidedStage[GuidedProgress]):
    """The stimulus's content is as `pairs` makes it."""

    events = schema(GuidedEvents)
    progress_type = GuidedProgress

    def __init__(self, stimulus: Stimulus, scene: Scene, task: Task) -> None:
        super().__init__(stimulus, scene, task)
        self.pair = stimulus.content
        self.sources = [self.config.conditions[number].name for number in self.pair.get("conditions", [])]

    def told(self, progress: GuidedProgress) -> CompareState:
        return {"kind": "compare", "instructions": self.pair["instructions"], **self.guidance(progress)}

    def passed(self, progress: GuidedProgress) -> bool:
        question = check_question(self.config)
        return not (question and "better" in self.pair) or progress.ratings.get(question.id) == self.pair["better"]

    def row(self, trial: Trial) -> Row:
        row = super().row(trial)
        for column, values in (("source", self.sources), ("instr_id", self.pair.get("instr_ids", []))):
            row |= {f"{column}_{side}": value for side, value in zip("ab", values, strict=False)}
        for question, answer in trial.progress["ratings"].items():
            if isinstance(answer, int):
                row[f"choice_{question}"] = CHOICES[answer - 1]
                row[f"winner_{question}"] = self._winner(answer)
        return row

    def shown(self) -> list[tuple[str, str]]:
        headings = [f"{side}: {source}" for side, source in zip("AB", self.sources, strict=False)] or ["A", "B"]
        return list(zip(headings, self.pair["instructions"], strict=True))

    def outcome(self, progress: Row) -> str:
        return ", ".join(
            f"{question}: {self._winner(answer) or CHOICES[answer - 1] if isinstance(answer, int) else answer}"
            for question, answer in progress["ratings"].items()
        )

    def _winner(self, answer: int) -> str | None:
        return self.sources[answer - 1] if self.sources and answer != NEITHER else None

    def simulated_work(self, chance: random.Random) -> Iterator[Row]:
        if "better" in self.pair and (question := check_question(self.config)):
            yield {"kind": "answer", "question": question.id, "value": self.pair["better"]}
