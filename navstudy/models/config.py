"""A study's design, as its TOML file states it. docs/studies.md describes every key."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, StringConstraints, field_validator, model_validator

from navcore.metrics import SUCCESS_RADIUS
from navstudy.models.plan import AnalysisPlan
from navstudy.models.questions import Question, Questionnaire, repeated
from navstudy.models.sections import Markdown, Name, Section, Word
from navstudy.models.shipped import CONSENT, DEBRIEF

MAX_TEXT_QUESTIONS = 3  # after each route, so that their answers fit in one message


Identifier = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,64}$")]
Link = Annotated[str, StringConstraints(max_length=2000, pattern=r"^https://[^\s\x00]+$")]


class ConditionConfig(Section):
    """What every condition has. Beside these stand the kind's own keys, as its model of a condition checked them."""

    model_config = ConfigDict(extra="allow")

    name: Name
    tasks: Name | None = None  # the source of instructions, if not the study's


class Codes(Section):
    """What a participant is given at each exit. Any left out are generated when the study is made."""

    completed: Name | None = None
    no_consent: Name | None = None
    incompatible: Name | None = None
    failed_check: Name | None = None
    screened_out: Name | None = None


def _id_in_address(value: object) -> object:
    """A study on Prolific may be named by the address of any of its pages."""
    found = re.search(r"/studies/([^/?#\s]+)", value) if isinstance(value, str) else None
    return found[1] if found else value


class Recruitment(Section):
    """Nothing here changes a trial, so it can be edited after launch. API tokens are never part of it."""

    platform: Annotated[Literal["link", "prolific", "connect", "sona"], Word] = "link"
    reward: float | None = Field(default=None, ge=0, le=10_000)
    currency: Literal["USD", "GBP"] = "USD"
    id_parameter: Identifier | None = None  # where the link's parameters have been renamed
    submission_parameter: Identifier | None = None
    prolific_study_id: Annotated[Identifier, BeforeValidator(_id_in_address)] | None = None
    signed_entry: bool = False
    completion_url: Link | None = None
    screen_out_url: Link | None = None
    failed_check_url: Link | None = None
    sona_school: str | None = Field(default=None, pattern=r"^[A-Za-z0-9][A-Za-z0-9-]{0,62}$")
    sona_experiment_id: int | None = Field(default=None, ge=1)

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.signed_entry and self.platform != "prolific":
            raise ValueError("only Prolific signs its entry links")
        return self


class StudyConfig(Section):
    slug: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,49}$")
    title: Name
    kind: Name = "follow"  # a key of navstudy.kinds.KINDS
    tasks: Name
    design: Annotated[Literal["between", "within"], Word] = "between"
    routes_per_participant: int = Field(default=6, ge=1, le=200)
    quota: int | None = Field(default=None, ge=1, le=100_000)
    seed: int = 0
    success_radius: float = Field(default=SUCCESS_RADIUS, gt=0, le=100)
    time_limit_minutes: float = Field(default=60, gt=0, le=10_080)
    practice: Name | None = None
    practice_attempts: int = Field(default=2, ge=1, le=10)
    check_tasks: Name | None = None
    checks_per_participant: int = Field(default=1, ge=1, le=10)
    end_on_failed_check: bool = False
    language: str = Field(default="en", pattern=r"^[a-z]{2,3}(-[a-z0-9]{2,8}){0,2}$")
    consent: Markdown = CONSENT
    debrief: Markdown = DEBRIEF
    questions: list[Question] = Field(default=[], max_length=20)
    before: Questionnaire = []
    after: Questionnaire = []
    conditions: list[ConditionConfig] = Field(min_length=1, max_length=50)
    settings: dict[str, Any] = {}  # the kind's own, as its model has checked them
    plan: AnalysisPlan | None = None
    codes: Codes = Codes()
    recruitment: Recruitment = Recruitment()

    @field_validator("language", mode="before")
    @classmethod
    def _language_in_one_spelling(cls, code: object) -> object:
        return code.strip().lower().replace("_", "-") if isinstance(code, str) else code

    @field_validator("questions")
    @classmethod
    def _few_are_written(cls, questions: list[Question]) -> list[Question]:
        if sum(question.type == "text" for question in questions) > MAX_TEXT_QUESTIONS:
            raise ValueError(f"at most {MAX_TEXT_QUESTIONS} questions after each route can be free text")
        return questions

    @field_validator("after")
    @classmethod
    def _screening_comes_first(cls, questions: Questionnaire) -> Questionnaire:
        if late := [question.id for question in questions if question.screens]:
            raise ValueError(f"{late[0]} screens people out, which only a question before the routes can do")
        return questions

    @model_validator(mode="after")
    def _names_are_distinct(self) -> Self:
        names = {
            "conditions": [c.name for c in self.conditions],
            "questions": [q.id for q in self.questions],
            "columns of the questionnaires": [
                "participant",
                *(name for q in self.before + self.after for name in (q.id, *q.item_ids, *q.label_ids)),
            ],
        }
        for what, used in names.items():
            if twice := repeated(used):
                raise ValueError(f"two {what} are named {twice}")
        return self

    def source(self, condition: ConditionConfig) -> str:
        return condition.tasks or self.tasks
