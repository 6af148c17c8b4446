import random
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TypedDict

from navcore.scenes import Scene
from navcore.tasks import Task
from navstudy.kinds.events import Entry, Look, Move, Place, Refused, Show, Visibility
from navstudy.kinds.questions import RouteAnswer, check_answer, check_answers, simulated_answer
from navstudy.kinds.stage import DONE, Progress, Row, Stage
from navstudy.models import Stimulus, Trial


class Step(Move):
    """To the next step of the route, or to any that has been seen. A route may pass one viewpoint twice."""

    step: Place


class Answer(Entry):
    """It stands until another answer to the same question replaces it. Empty text takes an answer back."""

    kind: Literal["answer"]
    question: str
    value: RouteAnswer


class Submit(Entry):
    kind: Literal["submit"]


GuidedEvents = Show | Step | Look | Visibility | Answer | Submit


@dataclass
class GuidedProgress(Progress):
    step: int = 0
    furthest: int = 0  # the last step that has been seen


class GuidedState(TypedDict):
    route: list[int]
    startHeading: float
    step: int
    furthest: int
    answers: dict[str, int | str]


class GuidedStage[P: GuidedProgress](Stage[P]):
    endings = ("submit",)

    def __init__(self, stimulus: Stimulus, scene: Scene, task: Task) -> None:
        super().__init__(stimulus, scene, task)
        self.route = scene.walk(task.path)

    def take(self, progress: P, event: Entry) -> None:
        match event:
            case Step():
                onward = event.step == progress.step + 1 < len(self.route)
                if not (onward or event.step <= progress.furthest) or event.to != self.route[event.step]:
                    raise Refused("that is not the next step of the route, nor one that has been seen")
                progress.at, progress.step, progress.moves = event.to, event.step, progress.moves + 1
                progress.furthest = max(progress.furthest, event.step)
            case Answer() | Submit() if progress.furthest < len(self.route) - 1:
                raise Refused("the whole route must be seen first")
            case Answer():
                question = next((question for question in self.questions if question.id == event.question), None)
                if question is None:
                    raise Refused("there is no such question")
                if event.value == "":
                    progress.ratings.pop(question.id, None)
                else:
                    check_answer(question, event.value)
                    progress.ratings[question.id] = event.value
            case Submit():
                check_answers(self.questions, progress.ratings)
                self.check_complete(progress)
                progress.phase = DONE
            case _:
                super().take(progress, event)

    def check_complete(self, progress: P) -> None:
        """Raises Refused if the kind's own work is not fit to be handed in."""

    def guidance(self, progress: P) -> GuidedState:
        return {
            "route": self.route,
            "startHeading": self.heading,
            "step": progress.step,
            "furthest": progress.furthest,
            "answers": progress.ratings,
        }

    def shown(self) -> list[tuple[str, str]]:
        return [("Instruction", self.task.instruction)]

    def row(self, trial: Trial) -> Row:
        return {"passed": None if self.role == Stimulus.Role.ROUTE else trial.passed}

    @abstractmethod
    def simulated_work(self, chance: random.Random) -> Iterator[Row]:
        """The kind's own events. They come after the random answers to the questions, and can replace those."""

    def simulate(self, path: Sequence[str], chance: random.Random) -> Iterator[Row]:
        for number, event in enumerate(self.simulated_moves(self.task.path)):
            yield event | {"step": number // 2 + 1} if event["kind"] == "move" else event
        for question in self.questions:
            yield {"kind": "answer", "question": question.id, "value": simulated_answer(question, chance)}
        yield from self.simulated_work(chance)
        yield {"kind": "submit"}
