"""A trial is its event log: the kinds of event, and how each one changes a trial. Nothing here touches the database."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from navcore.geometry import wrap

MAX_EVENTS = 100_000  # in one trial: more than a day of constant dragging
MAX_SAMPLES = 50  # in one look event
PHASES = {"rate": ["rating"], "show": ["walking", "rating"], "visibility": ["walking", "rating"]}  # else walking

Millis = Annotated[int, Field(ge=0, lt=2**42)]
Heading = Annotated[float, Field(ge=0, le=6.284)]
Elevation = Annotated[float, Field(ge=-1.571, le=1.571)]
FieldOfView = Annotated[float, Field(gt=0, le=3.142)]  # horizontal
Place = Annotated[int, Field(ge=0)]
Choice = Place | Literal["original", "none"]  # a number is a suggestion's place in the list


class Refused(ValueError):
    """The event cannot have happened."""


class Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    seq: Place
    t: Millis


class Show(Entry):
    """The trial came on screen: at its start, and again after each reload."""

    kind: Literal["show"]
    width: int = Field(ge=0, le=100_000)
    height: int = Field(ge=0, le=100_000)
    fov: FieldOfView


class Move(Entry):
    """Sent once the new viewpoint is on screen."""

    kind: Literal["move"]
    to: Place


class Look(Entry):
    kind: Literal["look"]
    samples: list[tuple[Millis, Heading, Elevation, FieldOfView]] = Field(min_length=1, max_length=MAX_SAMPLES)


class OnHighlight(Entry):
    kind: Literal["open", "undo", "reason"]
    highlight: Place


class Choose(Entry):
    kind: Literal["choose"]
    highlight: Place
    choice: Choice


class Visibility(Entry):
    kind: Literal["visibility"]
    visible: bool


class Plain(Entry):
    kind: Literal["check", "stop"]


class Rate(Entry):
    kind: Literal["rate"]
    answers: dict[str, int]


Logged = Show | Move | Look | OnHighlight | Choose | Visibility | Plain | Rate
LOGGED: TypeAdapter[Logged] = TypeAdapter(Annotated[Logged, Field(discriminator="kind")])


@dataclass(frozen=True)
class Rules:
    """What is possible in a trial. Viewpoints are indices of the scene."""

    start: int
    heading: float
    links: tuple[tuple[int, ...], ...]
    at_goal: frozenset[int]
    suggestions: tuple[int, ...]  # how many each highlight offers; empty where highlights do not open
    reasons: frozenset[int]  # the highlights that have one
    checks: int | None  # how many goal checks are allowed; None is any number
    scales: dict[str, int]  # the points of each question's scale


@dataclass
class Progress:
    at: int
    heading: float
    elevation: float = 0.0
    seq: int = 0  # the next event's
    t: int = 0
    phase: Literal["walking", "rating", "done"] = "walking"
    moves: int = 0
    checks: int = 0
    reached: bool | None = None  # the last goal check's answer
    turned: float = 0.0  # radians of looking around
    hidden: bool = False
    hidden_ms: int = 0
    opened: list[int] = field(default_factory=list)
    reasons: list[int] = field(default_factory=list)  # the highlights whose reasons were opened
    choices: dict[str, Choice] = field(default_factory=dict)  # by the highlight's place, as JSON keys are text
    ratings: dict[str, int] = field(default_factory=dict)

    def apply(self, event: Logged, rules: Rules) -> None:
        """Raises Refused and changes nothing, or takes the event in."""
        self._check(event, rules)
        t = max(self.t, event.t)
        if self.hidden and self.phase == "walking":
            self.hidden_ms += t - self.t
        self.seq, self.t = self.seq + 1, t
        match event:
            case Show():
                self.hidden = False
            case Visibility():
                self.hidden = not event.visible
            case Move():
                self.at, self.moves = event.to, self.moves + 1
            case Look():
                for _, heading, elevation, _ in event.samples:
                    self.turned += abs(wrap(heading - self.heading))
                    self.heading, self.elevation = heading, elevation
            case OnHighlight(kind="open"):
                self.opened = sorted({*self.opened, event.highlight})
            case OnHighlight(kind="reason"):
                self.reasons = sorted({*self.reasons, event.highlight})
            case OnHighlight(kind="undo"):
                self.choices.pop(str(event.highlight), None)
            case Choose():
                self.choices[str(event.highlight)] = event.choice
            case Plain(kind="check"):
                self.checks, self.reached = self.checks + 1, self.at in rules.at_goal
            case Plain(kind="stop"):
                self.phase = "rating" if rules.scales else "done"
            case Rate():
                self.phase, self.ratings = "done", event.answers

    def _check(self, event: Logged, rules: Rules) -> None:
        if event.seq != self.seq:
            raise Refused(f"event {self.seq} is missing")
        if self.phase not in PHASES.get(event.kind, ["walking"]):
            raise Refused(f"a trial that is {self.phase} takes no {event.kind} event")
        if self.seq >= MAX_EVENTS and event.kind not in ("stop", "rate", "show"):
            raise Refused(f"a trial holds at most {MAX_EVENTS:,} events")
        match event:
            case Move() if event.to not in rules.links[self.at]:
                raise Refused("that viewpoint is not a neighbour")
            case OnHighlight(kind="reason") if event.highlight not in rules.reasons:
                raise Refused("that highlight has no reason")
            case OnHighlight(kind="open" | "undo") | Choose() if event.highlight >= len(rules.suggestions):
                raise Refused("there is no such highlight to open")
            case Choose(choice=int(choice)) if choice >= rules.suggestions[event.highlight]:
                raise Refused("there is no such suggestion")
            case Plain(kind="check") if rules.checks is not None and self.checks >= rules.checks:
                raise Refused("no goal checks are left")
            case Rate() if event.answers.keys() != rules.scales.keys() or not all(
                1 <= answer <= rules.scales[question] for question, answer in event.answers.items()
            ):
                raise Refused("each question needs one answer on its scale")
