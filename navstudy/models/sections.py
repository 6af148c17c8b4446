"""What every part of a study's design is made of."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, TypedDict, Unpack, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

Name = Annotated[str, StringConstraints(min_length=1, max_length=100, pattern=r"^[^\x00-\x1f]*$")]
Markdown = Annotated[str, StringConstraints(min_length=1, max_length=50_000, pattern=r"^[^\x00]*$")]


def as_word(value: object) -> object:
    """A fixed word means the same in any letter case."""
    return value.strip().lower() if isinstance(value, str) else value


def spaced(key: str) -> str:
    return key.replace("_", " ").capitalize()


Word = BeforeValidator(as_word)


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        str_strip_whitespace=True,
        allow_inf_nan=False,
        field_title_generator=lambda name, _: spaced(name),
    )


class Hints(TypedDict, total=False):
    """How a form shows a key, where its type does not say."""

    group: str  # the part of the page
    placeholder: str  # what an empty field stands for
    options: Mapping[str, str]  # the values to choose from, with their labels
    offers: str  # the name of more options, which the site lists: its task sets, say
    rows: int  # of a text of several lines
    sentences: bool  # a list whose items are parted only by line breaks
    platforms: str  # those that a key of recruitment is for, separated by spaces


def setting(default: Any = ..., label: str | None = None, about: str | None = None, **hints: Unpack[Hints]) -> Any:
    """A key of a study file, with the label and the help of its field in the design form."""
    extra: Any = hints
    return Field(default, title=label, description=about, json_schema_extra=extra)


def label_of(model: type[Section] | None, place: Sequence[str | int]) -> str:
    """A place in a design as the form names it: ("conditions", 0, "tasks") is "Conditions #1, Instructions"."""
    words = ""
    for part in place:
        if isinstance(part, int):
            words += f" #{part + 1}"
        elif field := model and model.model_fields.get(part):
            words, model = f"{words}, {field.title}", _section_in(field.annotation)
        else:
            words += f", {spaced(part)}"
    return words.removeprefix(", ")


def _section_in(annotation: object) -> type[Section] | None:
    """Through any list or union."""
    if inner := get_args(annotation):
        return _section_in(inner[0])
    return annotation if isinstance(annotation, type) and issubclass(annotation, Section) else None
