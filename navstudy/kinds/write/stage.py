import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from navcore.scenes import Scene
from navcore.tasks import Task
from navstudy.kinds.events import Entry, Place, Refused, schema
from navstudy.kinds.guided.stage import GuidedEvents, GuidedProgress, GuidedStage, GuidedState
from navstudy.kinds.stage import Row
from navstudy.kinds.words import word_spans
from navstudy.models import Stimulus, Trial
from navstudy.models.sections import Name, Section, setting

LONGEST_DRAFT = 10_000  # a draft may pass the study's limit, so that typing is never cut off
SPACES = re.compile("[ \t\n\u00a0\u2000-\u200a\u3000]+")  # the player counts by the same list
SIMULATED = "A simulated participant wrote this. "


class WriteSettings(Section):
    min_characters: Annotated[int, Field(ge=1, le=5000)] = setting(20, "Shortest instruction", "In characters.")
    max_characters: Annotated[int, Field(ge=1, le=5000)] = setting(1000, "Longest instruction", "In characters.")
    check_words: Annotated[list[Name], Field(max_length=100)] = setting(
        [],
        "Words that pass the check task",
        "Its instruction must have one of them, such as names for what stands at its goal.",
    )

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.min_characters > self.max_characters:
            raise ValueError("the shortest instruction cannot be longer than the longest")
        return self


class Edit(Entry):
    """`removed` code points from `start` give way to `text`."""

    kind: Literal["edit"]
    start: Place
    removed: Place
    text: str = Field(max_length=LONGEST_DRAFT, pattern=r"^[^\x00-\x08\x0b-\x1f]*$")
    pasted: bool


@dataclass
class WriteProgress(GuidedProgress):
    draft: str = ""
    pasted: int = 0  # characters that came from outside the box


class WriteState(GuidedState):
    kind: Literal["write"]
    draft: str
    shortest: int
    longest: int
    longestDraft: int
    example: str


def instruction_of(draft: str) -> str:
    return SPACES.sub(" ", draft).strip(" ")


def counts_of(progress: Row) -> Row:
    text = instruction_of(progress["draft"])
    return {"words": len(word_spans(text)), "characters": len(text), "pasted_characters": progress["pasted"]}


class WriteStage(GuidedStage[WriteProgress]):
    events = schema(GuidedEvents | Edit)
    progress_type = WriteProgress

    def __init__(self, stimulus: Stimulus, scene: Scene, task: Task) -> None:
        super().__init__(stimulus, scene, task)
        self.settings = WriteSettings(**self.config.settings)

    def take(self, progress: WriteProgress, event: Entry) -> None:
        if not isinstance(event, Edit):
            return super().take(progress, event)
        draft, end = progress.draft, event.start + event.removed
        if end > len(draft):
            raise Refused("that edit is outside the draft")
        if len(draft) - event.removed + len(event.text) > LONGEST_DRAFT:
            raise Refused(f"a draft holds at most {LONGEST_DRAFT:,} characters")
        progress.draft = draft[: event.start] + event.text + draft[end:]
        progress.pasted += len(event.text) * event.pasted

    def check_complete(self, progress: WriteProgress) -> None:
        shortest, longest = self.settings.min_characters, self.settings.max_characters
        if not shortest <= len(instruction_of(progress.draft)) <= longest:
            raise Refused(f"an instruction has {shortest} to {longest} characters")

    def told(self, progress: WriteProgress) -> WriteState:
        """A route's own instruction is shown only in the practice, as an example."""
        return {
            "kind": "write",
            "draft": progress.draft,
            "shortest": self.settings.min_characters,
            "longest": self.settings.max_characters,
            "longestDraft": LONGEST_DRAFT,
            "example": self.task.instruction if self.role == Stimulus.Role.PRACTICE else "",
            **self.guidance(progress),
        }

    def passed(self, progress: WriteProgress) -> bool:
        wanted = self.settings.check_words if self.role == Stimulus.Role.CHECK else []
        text = instruction_of(progress.draft).casefold()
        return not progress.pasted and (not wanted or any(word.casefold() in text for word in wanted))

    def row(self, trial: Trial) -> Row:
        return super().row(trial) | counts_of(trial.progress) | {"instruction": self.outcome(trial.progress)}

    def shown(self) -> list[tuple[str, str]]:
        return []

    def outcome(self, progress: Row) -> str:
        return instruction_of(progress["draft"])

    def simulated_work(self, chance: random.Random) -> Iterator[Row]:
        shortest, longest = self.settings.min_characters, self.settings.max_characters
        opening = "".join(f"{word}: " for word in self.settings.check_words[:1])
        length = min(longest, max(shortest, len(opening)) + chance.randint(20, 120))
        text = (opening + SIMULATED * (length // len(SIMULATED) + 1))[: length - 1] + "."
        yield {"kind": "edit", "start": 0, "removed": 0, "text": text, "pasted": False}
