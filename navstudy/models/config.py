"""A study's design, as its TOML file states it. docs/studies.md describes every key."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, StringConstraints, field_validator, model_validator

from navcore.metrics import SUCCESS_RADIUS
from navstudy.models.plan import AnalysisPlan
from navstudy.models.questions import Question, Questionnaire, repeated
from navstudy.models.sections import Markdown, Name, Section, Word, setting
from navstudy.models.shipped import CONSENT, DEBRIEF

MAX_TEXT_QUESTIONS = 3  # after each route, so that their answers fit in one message

DESIGNS = {"between": "Between subjects: one condition each", "within": "Within subjects: a Latin square"}
CURRENCIES = {"USD": "US dollars", "GBP": "Pounds sterling"}
IF_RENAMED = "Only if you have renamed it."

Identifier = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,64}$")]
Slug = Annotated[str, StringConstraints(max_length=50, pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")]
Language = Annotated[str, StringConstraints(pattern=r"^[a-z]{2,3}(-[a-z0-9]{2,8}){0,2}$")]
School = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9-]{0,62}$")]
Link = Annotated[str, StringConstraints(max_length=2000, pattern=r"^https://[^\s\x00]+$")]


class ConditionConfig(Section):
    """What every condition has. Beside these stand the kind's own keys, as its model of a condition checked them."""

    model_config = ConfigDict(extra="allow")

    name: Name
    tasks: Name | None = setting(None, "Instructions", offers="task sets", placeholder="The study's")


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

    platform: Annotated[Literal["link", "prolific", "connect", "sona"], Word] = setting("link", offers="platforms")
    reward: Annotated[float, Field(ge=0, le=10_000)] | None = setting(
        None, "Reward for each participant", "For the hourly pay."
    )
    currency: Literal["USD", "GBP"] = setting("USD", options=CURRENCIES)
    prolific_study_id: Annotated[Identifier, BeforeValidator(_id_in_address)] | None = setting(
        None, about="For a study made by hand: its address there, or its id.", platforms="prolific"
    )
    completion_url: Link | None = setting(None, "Completion URL", "The project's redirect URL.", platforms="connect")
    screen_out_url: Link | None = setting(
        None, "Screen-out URL", "For those who fail the screening. Connect pays them.", platforms="connect"
    )
    failed_check_url: Link | None = setting(
        None,
        "Failed attention check URL",
        "For those who fail the checks. Connect does not pay them.",
        platforms="connect",
    )
    sona_school: School | None = setting(
        None, "SONA school", "The first part of school.sona-systems.com.", platforms="sona"
    )
    sona_experiment_id: Annotated[int, Field(ge=1)] | None = setting(None, "SONA experiment id", platforms="sona")
    id_parameter: Identifier | None = setting(None, "Participant id parameter", IF_RENAMED, group="link")
    submission_parameter: Identifier | None = setting(
        None, "Submission id parameter", IF_RENAMED, group="link", platforms="prolific connect"
    )
    signed_entry: bool = setting(
        False, "Accept only links that Prolific has signed", group="link", platforms="prolific"
    )

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.signed_entry and self.platform != "prolific":
            raise ValueError("only Prolific signs its entry links")
        return self


class StudyConfig(Section):
    kind: Name = "follow"  # a key of navstudy.kinds.KINDS
    title: Name = setting(about="Participants see this.")
    slug: Slug = setting(label="Name in the link", about="Participants see this too.")
    tasks: Name = setting(about="The routes and their instructions.", offers="task sets", placeholder="Choose…")
    practice: Name | None = setting(
        None, "Practice route", "Must be passed to go on.", offers="task sets", placeholder="None"
    )
    practice_attempts: Annotated[int, Field(ge=1, le=10)] = 2
    success_radius: Annotated[float, Field(gt=0, le=100)] = setting(SUCCESS_RADIUS, "Success radius, m")
    check_tasks: Name | None = setting(
        None, about="They are mixed into each person's routes.", offers="task sets", placeholder="None"
    )
    checks_per_participant: Annotated[int, Field(ge=1, le=10)] = setting(
        1, about="Prolific allows a rejection only after two are failed."
    )
    end_on_failed_check: bool = setting(False, "Failing two checks, or the only one, ends the study")

    design: Annotated[Literal["between", "within"], Word] = setting("between", options=DESIGNS, group="assignment")
    routes_per_participant: Annotated[int, Field(ge=1, le=200)] = setting(6, group="assignment")
    quota: Annotated[int, Field(ge=1, le=100_000)] | None = setting(
        None, about="Participants. Empty is no limit.", group="assignment"
    )
    time_limit_minutes: Annotated[float, Field(gt=0, le=10_080)] = setting(
        60, "Time limit, minutes", "Then the place goes to someone else.", group="assignment"
    )
    seed: int = setting(0, about="Fixes the assignment.", group="assignment")

    language: Language = setting(
        "en", about="Of the pages, and of any texts that you leave unchanged.", offers="languages", group="language"
    )
    consent: Markdown = setting(CONSENT, about="Markdown.", rows=7, group="texts")
    debrief: Markdown = setting(DEBRIEF, about="Markdown.", rows=7, group="texts")

    questions: list[Question] = Field(default=[], max_length=20, title="Questions about each route")
    before: Questionnaire = setting([], "Questions before the routes")
    after: Questionnaire = setting([], "Questions after the routes")
    conditions: list[ConditionConfig] = Field(min_length=1, max_length=50)
    settings: dict[str, Any] = {}  # the kind's own, as its model has checked them
    plan: AnalysisPlan | None = None
    codes: Codes = setting(Codes(), "Exit codes")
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

    @property
    def task_set_names(self) -> list[str]:
        names = [*map(self.source, self.conditions), self.practice, self.check_tasks]
        return list(dict.fromkeys(filter(None, names)))
