"""The events that every kind of trial has. A kind adds its own, and lists all that it takes in its Stage."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

MAX_EVENTS = 100_000  # in one trial: more than a day of constant dragging
MAX_SAMPLES = 50  # in one look event

Millis = Annotated[int, Field(ge=0, lt=2**42)]
Heading = Annotated[float, Field(ge=0, le=6.284)]
Elevation = Annotated[float, Field(ge=-1.571, le=1.571)]
FieldOfView = Annotated[float, Field(gt=0, le=3.142)]  # horizontal
Place = Annotated[int, Field(ge=0)]
Sample = tuple[Millis, Heading, Elevation, FieldOfView]


class Refused(ValueError):
    """The event cannot have happened."""


class Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    seq: Place
    t: Millis
    kind: str


class Show(Entry):
    """The trial came on screen: at its start, and again after each reload."""

    kind: Literal["show"]
    width: int = Field(ge=0, le=100_000)
    height: int = Field(ge=0, le=100_000)
    fov: FieldOfView


class Move(Entry):
    """Sent once the new viewpoint is on screen. The browser knows viewpoints by index, and the log by name."""

    kind: Literal["move"]
    to: Place


class Look(Entry):
    kind: Literal["look"]
    samples: list[Sample] = Field(min_length=1, max_length=MAX_SAMPLES)


class Visibility(Entry):
    kind: Literal["visibility"]
    visible: bool


def schema(events: Any) -> TypeAdapter[Entry]:
    """Reads any one of a union of events."""
    return TypeAdapter(Annotated[events, Field(discriminator="kind")])
