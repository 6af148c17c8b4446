"""A study's design, as its TOML file states it. docs/studies.md describes every key."""

from collections import Counter
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, model_validator

from navcore.highlights import MAX_HIGHLIGHTS
from navcore.metrics import SUCCESS_RADIUS

NO_HIGHLIGHTS, DETECTOR, GOLD = "none", "detector", "gold"
AGREEMENT = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
CONSENT = """\
You will follow written directions through 360° photographs of buildings, and rate each set of directions.

We record where you move and look, what you click, when this tab is hidden, and your ratings. We use no camera or \
microphone. Results are reported under a random code, not your name.

Taking part is voluntary, and you can leave at any time."""
DEBRIEF = """\
This study measures how well people can follow navigation instructions. Some of the instructions may have held \
mistakes, so if a route felt impossible, it was probably not your fault."""


def _keyword(value: object) -> object:
    """The fixed words mean the same in any letter case; anything else, such as an imported source, is a name."""
    words = (NO_HIGHLIGHTS, DETECTOR, GOLD, "between", "within", "link", "prolific", "connect", "sona")
    return value.strip().lower() if isinstance(value, str) and value.strip().lower() in words else value


Name = Annotated[str, StringConstraints(min_length=1, max_length=100, pattern=r"^[^\x00-\x1f]*$")]
Markdown = Annotated[str, StringConstraints(min_length=1, max_length=50_000, pattern=r"^[^\x00]*$")]
Identifier = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,64}$")]
Link = Annotated[str, StringConstraints(max_length=2000, pattern=r"^https://[^\s\x00]+$")]
Keyword = BeforeValidator(_keyword)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True, allow_inf_nan=False)


class Question(Section):
    id: str = Field(pattern=r"^[a-z][a-z0-9_]{0,29}$")
    text: Markdown
    labels: list[Name] = Field(default=AGREEMENT, min_length=2, max_length=11)


class ConditionConfig(Section):
    name: Name
    tasks: Name | None = None  # the source of instructions, if not the study's
    highlights: Annotated[Name, Keyword] = NO_HIGHLIGHTS
    threshold: float | None = Field(default=None, ge=0, le=1)
    max_highlights: int = Field(default=MAX_HIGHLIGHTS, ge=1, le=20)
    suggestions: bool = False
    reasons: bool = False
    goal_check: bool = True
    goal_check_limit: int | None = Field(default=None, ge=1, le=1000)

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.suggestions and self.highlights == NO_HIGHLIGHTS:
            raise ValueError("suggestions open from highlights, so they need a source of highlights")
        if (self.threshold is not None or self.reasons) and self.highlights != DETECTOR:
            raise ValueError("a threshold and reasons apply only to the detector's highlights")
        return self


class Codes(Section):
    """What a participant is given at each exit. Any left out are generated when the study is made."""

    completed: Name | None = None
    no_consent: Name | None = None
    incompatible: Name | None = None
    failed_check: Name | None = None
    screened_out: Name | None = None


class Recruitment(Section):
    """Nothing here changes a trial, so it can be edited after launch. API tokens are never part of it."""

    platform: Annotated[Literal["link", "prolific", "connect", "sona"], Keyword] = "link"
    reward: float | None = Field(default=None, ge=0, le=10_000)
    currency: Literal["USD", "GBP"] = "USD"
    id_parameter: Identifier | None = None  # where the link's parameters have been renamed
    submission_parameter: Identifier | None = None
    prolific_study_id: Identifier | None = None
    signed_entry: bool = False
    completion_url: Link | None = None
    screen_out_url: Link | None = None
    sona_school: str | None = Field(default=None, pattern=r"^[A-Za-z0-9][A-Za-z0-9-]{0,62}$")
    sona_experiment_id: int | None = Field(default=None, ge=1)

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.signed_entry and self.platform != "prolific":
            raise ValueError("only Prolific signs its entry links")
        return self


HEAR_QUESTIONS = [
    Question(id="easy", text="The instruction was easy to follow."),
    Question(id="confident", text="I am confident that I followed the intended path."),
    Question(id="demanding", text="The task was mentally demanding."),
]
HEAR_CONDITIONS = [
    ConditionConfig(name="none"),
    ConditionConfig(name="highlights", highlights=DETECTOR),
    ConditionConfig(name="suggestions", highlights=DETECTOR, suggestions=True),
    ConditionConfig(name="gold highlights", highlights=GOLD),
    ConditionConfig(name="gold suggestions", highlights=GOLD, suggestions=True),
]


class StudyConfig(Section):
    slug: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,49}$")
    title: Name
    kind: Literal["follow"] = "follow"
    tasks: Name
    design: Annotated[Literal["between", "within"], Keyword] = "between"
    routes_per_participant: int = Field(default=6, ge=1, le=200)
    quota: int | None = Field(default=None, ge=1, le=100_000)
    seed: int = 0
    success_radius: float = Field(default=SUCCESS_RADIUS, gt=0, le=100)
    time_limit_minutes: float = Field(default=60, gt=0, le=10_080)
    practice: Name | None = None
    practice_attempts: int = Field(default=2, ge=1, le=10)
    check_tasks: Name | None = None
    end_on_failed_check: bool = False
    consent: Markdown = CONSENT
    debrief: Markdown = DEBRIEF
    questions: list[Question] = Field(default=HEAR_QUESTIONS, max_length=20)
    conditions: list[ConditionConfig] = Field(min_length=1, max_length=50)
    codes: Codes = Codes()
    recruitment: Recruitment = Recruitment()

    @model_validator(mode="after")
    def _names_are_distinct(self) -> Self:
        names = {"conditions": [c.name for c in self.conditions], "questions": [q.id for q in self.questions]}
        for what, used in names.items():
            if twice := [name for name, count in Counter(used).items() if count > 1]:
                raise ValueError(f"two {what} are named {twice[0]}")
        return self

    def source(self, condition: ConditionConfig) -> str:
        return condition.tasks or self.tasks
