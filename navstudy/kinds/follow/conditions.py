"""The help that a condition gives to people who follow an instruction. docs/studies.md describes every key."""

from collections.abc import Callable
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from navcore.highlights import MAX_HIGHLIGHTS
from navstudy.kinds.base import PlainCondition
from navstudy.models.config import ConditionConfig, StudyConfig
from navstudy.models.sections import Name, as_word, setting
from navstudy.models.tasks import DETECTOR, GOLD

NO_HIGHLIGHTS = "none"
SOURCES = {NO_HIGHLIGHTS: "None", DETECTOR: "Detector", GOLD: "Gold labels"}


def _source(value: object) -> object:
    """The fixed words mean the same in any letter case; anything else, such as an imported source, is a name."""
    return as_word(value) if isinstance(value, str) and as_word(value) in SOURCES else value


class FollowCondition(PlainCondition):
    highlights: Annotated[Name, BeforeValidator(_source)] = setting(NO_HIGHLIGHTS, options=SOURCES, offers="sources")
    threshold: Annotated[float, Field(ge=0, le=1)] | None = setting(None, placeholder="Default")
    max_highlights: Annotated[int, Field(ge=1, le=20)] = setting(MAX_HIGHLIGHTS, "At most")
    suggestions: bool = False
    reasons: bool = False
    goal_check: bool = True
    goal_check_limit: Annotated[int, Field(ge=1, le=1000)] | None = setting(None, "Checks", placeholder="Any")

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.suggestions and not self.highlighted:
            raise ValueError("suggestions open from highlights, so they need a source of highlights")
        if self.threshold is not None and self.highlights in (NO_HIGHLIGHTS, GOLD):
            raise ValueError("a threshold applies only to a source that gives probabilities, such as the detector")
        if self.reasons and self.highlights != DETECTOR:
            raise ValueError("reasons apply only to the detector's highlights")
        return self

    @property
    def highlighted(self) -> bool:
        return self.highlights != NO_HIGHLIGHTS


def aids(condition: ConditionConfig) -> FollowCondition:
    """A stored condition with following's keys. That of another kind of study has no highlights."""
    return FollowCondition(**dict(condition))


def sets_where(holds: Callable[[FollowCondition], bool]) -> Callable[[StudyConfig], set[str]]:
    """Gives a study's task sets whose conditions are such."""
    return lambda config: {config.source(each) for each in config.conditions if holds(aids(each))}


def highlighted_by(source: str) -> Callable[[StudyConfig], set[str]]:
    return sets_where(lambda condition: condition.highlights == source)
