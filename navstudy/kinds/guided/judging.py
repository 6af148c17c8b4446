"""What rating and comparing share: the answers to the study's questions are the result."""

from collections.abc import Iterator, Sequence
from typing import Annotated

from pydantic import Field

from navcore.errors import InputError
from navstudy.kinds.base import Material
from navstudy.kinds.guided.kind import GuidedKind
from navstudy.kinds.questions import scales
from navstudy.kinds.stage import Row
from navstudy.models.config import StudyConfig
from navstudy.models.questions import Question
from navstudy.models.sections import Section, label_of, setting

FEWEST_FOR_SAMENESS = 8  # answers; fewer could all be the same by chance


class JudgingSettings(Section):
    check_question: Annotated[str, Field(max_length=30)] = setting(
        "accurate",
        "Question that practice and checks go by",
        "The column name of a question that a right instruction scores well on.",
    )


def check_question(config: StudyConfig) -> Question | None:
    wanted = JudgingSettings(**config.settings).check_question
    return next((question for question in scales(config.questions) if question.id == wanted), None)


class JudgingKind(GuidedKind):
    settings = JudgingSettings

    def completed(self, config: StudyConfig) -> StudyConfig:
        if not scales(config.questions):
            raise InputError("of the questions about each route, this study needs one that is not free text")
        return super().completed(config)

    def problems(self, config: StudyConfig, material: Material) -> Iterator[str]:
        yield from super().problems(config, material)
        if material.checks and not check_question(config):
            wanted, label = config.settings["check_question"], label_of(JudgingSettings, ["check_question"])
            yield f"check tasks go by the question {wanted}, which the study does not ask; change “{label}”"

    def flag(self, trials: Sequence[Row]) -> Iterator[str]:
        yield from super().flag(trials)
        points = [answer for trial in trials for answer in trial["ratings"].values() if isinstance(answer, int)]
        if len(points) >= FEWEST_FOR_SAMENESS and len(set(points)) == 1:
            yield "same_answers"
