"""The questions of a study's design: after each route, and in the questionnaires before and after them all."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    SerializerFunctionWrapHandler,
    StringConstraints,
    model_serializer,
    model_validator,
)

from navstudy.models.sections import Markdown, Name, Section, Word, as_word, setting
from navstudy.models.shipped import AGREEMENT, QUESTIONNAIRES

MAX_POINTS = 11  # of a scale
MAX_TEXT = 2000  # characters of a written answer

# The keys that each type of question has, besides those that all have.
TYPE_KEYS = {
    "scale": ["labels", "screen_out"],
    "text": [],
    "single": ["labels", "screen_out"],
    "multiple": ["labels", "screen_out"],
    "number": ["min", "max", "whole", "screen_out_below", "screen_out_above"],
    "block": ["labels", "items", "reverse", "total", "screen_out_below", "screen_out_above"],
}
ROUTE_TYPES = {"scale": "Scale", "text": "Free text"}
TYPES = {
    "single": "Single choice",
    "multiple": "Multiple choice",
    "number": "Number",
    **ROUTE_TYPES,
    "block": "Scale block",
}
COMMON_KEYS = ["id", "text", "type", "required"]


Line = Annotated[str, StringConstraints(min_length=1, max_length=1000, pattern=r"^[^\x00-\x1f]*$")]


def repeated(names: Iterable[str]) -> str | None:
    return next((name for name, count in Counter(names).items() if count > 1), None)


class BaseQuestion(Section):
    id: Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,29}$")] = setting(label="Column name")
    type: str = "scale"
    text: Markdown = setting(label="Statement or question", rows=2)
    labels: Annotated[list[Name], Field(min_length=2, max_length=MAX_POINTS)] = setting([], "Scale, one label a line")
    required: bool = True

    @model_validator(mode="before")
    @classmethod
    def _scales_ask_for_agreement(cls, values: Any) -> Any:
        if isinstance(values, dict) and as_word(values.get("type", "scale")) in ("scale", "block"):
            return {"labels": AGREEMENT} | values
        return values

    @model_validator(mode="after")
    def _keys_fit_the_type(self) -> Self:
        if stray := sorted(self.model_fields_set.difference(COMMON_KEYS, TYPE_KEYS[self.type])):
            raise ValueError(f"a question of type {self.type} has no {stray[0]}")
        return self

    @model_serializer(mode="wrap")
    def _own_keys(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {key: value for key, value in dump(self).items() if key in COMMON_KEYS or key in TYPE_KEYS[self.type]}


class Question(BaseQuestion):
    """Asked about each route."""

    type: Annotated[Literal["scale", "text"], Word] = setting("scale", options=ROUTE_TYPES)


class QuestionnaireQuestion(BaseQuestion):
    """Asked once. A block is several items on one scale, which add up to a total."""

    type: Annotated[Literal["single", "multiple", "number", "text", "scale", "block"], Word] = setting(
        "scale", options=TYPES
    )
    labels: Annotated[list[Name], Field(min_length=2, max_length=300)] = setting([], "Answers, one a line")
    items: Annotated[list[Line], Field(min_length=2, max_length=100)] = setting([], "Items, one a line", sentences=True)
    reverse: list[int] = setting([], "Reversed items")  # those that are scored backwards, counting from 1
    total: Annotated[Literal["sum", "mean"], Word] = setting("sum", options={"sum": "Sum", "mean": "Mean"})
    min: float | None = setting(None, "Lowest answer")
    max: float | None = setting(None, "Highest answer")
    whole: bool = setting(False, "Whole number")
    screen_out: list[Name] = setting([], "Screen out these answers", sentences=True)
    screen_out_below: float | None = None
    screen_out_above: float | None = None

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.type in ("single", "multiple") and not self.labels:
            raise ValueError("needs at least two answers to choose from, as its labels")
        if self.type in ("scale", "block") and len(self.labels) > MAX_POINTS:
            raise ValueError(f"a scale can have at most {MAX_POINTS} labels")
        if twice := repeated(self.labels):
            raise ValueError(f"has the label “{twice}” twice")
        if self.type == "block" and not self.items:
            raise ValueError("a block needs at least two items")
        if unknown := [number for number in self.reverse if not 1 <= number <= len(self.items)]:
            raise ValueError(f"has no item {unknown[0]} to reverse; they count from 1 to {len(self.items)}")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("the lowest answer is above the highest")
        return self

    @model_validator(mode="after")
    def _screens_sensibly(self) -> Self:
        below, above = self.screen_out_below, self.screen_out_above
        if unknown := [label for label in self.screen_out if label not in self.labels]:
            raise ValueError(f"screens out “{unknown[0]}”, which is not one of its labels")
        if (self.labels and set(self.screen_out) == set(self.labels)) or (
            below is not None and above is not None and below > above
        ):
            raise ValueError("would screen out everyone")
        if self.screens and not self.required:
            raise ValueError("a question that screens people out cannot be optional")
        return self

    @property
    def screens(self) -> bool:
        return bool(self.screen_out) or self.screen_out_below is not None or self.screen_out_above is not None

    @property
    def item_ids(self) -> list[str]:
        return [f"{self.id}_{number}" for number in range(1, len(self.items) + 1)]

    @property
    def label_ids(self) -> list[str]:
        """Multiple choice has a column for each label."""
        return [f"{self.id}_{number}" for number in range(1, len(self.labels) + 1) if self.type == "multiple"]


def _with_shipped(entries: Any) -> Any:
    """An entry `use = "demographics"` stands for the questions of that shipped questionnaire."""
    if not isinstance(entries, list):
        return entries
    questions = []
    for entry in entries:
        if not isinstance(entry, dict) or "use" not in entry:
            questions.append(entry)
        elif len(entry) == 1 and (name := str(as_word(entry["use"]))) in QUESTIONNAIRES:
            questions += QUESTIONNAIRES[name]
        else:
            raise ValueError(f"`use` stands alone in its entry, and names one of: {', '.join(QUESTIONNAIRES)}")
    return questions


Questionnaire = Annotated[list[QuestionnaireQuestion], Field(max_length=100), BeforeValidator(_with_shipped)]
