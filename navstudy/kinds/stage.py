"""A trial is its event log. A stage says which events can happen and what each one changes, without the database."""

import math
import random
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, ClassVar

from pydantic import TypeAdapter

from navcore.geometry import bearing, wrap
from navcore.scenes import Scene
from navcore.spans import Span
from navcore.tasks import Task
from navstudy.kinds.events import MAX_EVENTS, Entry, Look, Move, Refused, Show, Visibility
from navstudy.models import Stimulus, Trial

Row = dict[str, Any]
WALKING, DONE = "walking", "done"


@dataclass
class Progress:
    """A trial after its latest event. It is stored as JSON, so a change to its fields needs a migration."""

    at: int  # the viewpoint's index in the scene
    heading: float
    elevation: float = 0.0
    seq: int = 0  # the next event's
    t: int = 0
    phase: str = WALKING  # the participant has answered once this changes, and the trial is over once it is DONE
    moves: int = 0
    turned: float = 0.0  # radians of looking around
    hidden: bool = False
    hidden_ms: int = 0
    ratings: dict[str, Any] = field(default_factory=dict)  # the answers to the study's questions, by their ids


class Stage[P: Progress](ABC):
    """One stimulus made ready for use. Stages are cached and shared between participants, so they never change."""

    events: ClassVar[TypeAdapter[Entry]]
    progress_type: type[P]
    phases: ClassVar[Mapping[str, Sequence[str]]] = {}  # when each event can come, if not only while walking
    endings: ClassVar[Sequence[str]]  # the events that a full log still takes, so that the trial can be finished

    def __init__(self, stimulus: Stimulus, scene: Scene, task: Task) -> None:
        self.role, self.condition = stimulus.role, stimulus.condition.config
        self.config = stimulus.condition.study.config
        self.scene_id, self.scene, self.task = stimulus.task.scene_id, scene, task
        self.gold = None if stimulus.gold is None else tuple(map(Span.from_json, stimulus.gold))
        self.start, self.heading = scene.index[task.path[0]], task.heading % math.tau
        self.questions = self.config.questions

    def progress(self, stored: Mapping[str, Any]) -> P:
        """Nothing is stored before a trial's first event."""
        return self.progress_type(**stored) if stored else self.progress_type(self.start, self.heading)

    def apply(self, progress: P, event: Entry) -> None:
        """Raises Refused and changes nothing, or takes the event in."""
        if event.seq != progress.seq:
            raise Refused(f"event {progress.seq} is missing")
        if progress.phase not in self.phases.get(event.kind, (WALKING,)):
            raise Refused(f"a trial that is {progress.phase} takes no {event.kind} event")
        if progress.seq >= MAX_EVENTS and event.kind != "show" and event.kind not in self.endings:
            raise Refused(f"a trial holds at most {MAX_EVENTS:,} events")
        away = progress.hidden and progress.phase == WALKING
        if type(event) is Look:  # most events are, and no kind has anything to add to one
            for _, heading, elevation, _ in event.samples:
                progress.turned += abs(wrap(heading - progress.heading))
                progress.heading, progress.elevation = heading, elevation
        else:
            self.take(progress, event)
        t = max(progress.t, event.t)
        if away:
            progress.hidden_ms += t - progress.t
        progress.seq, progress.t = progress.seq + 1, t

    def take(self, progress: P, event: Entry) -> None:
        """The reducer. A kind handles its own events, refusing before it changes anything, and passes on the rest."""
        match event:
            case Move():
                if event.to not in self.scene.links[progress.at]:
                    raise Refused("that viewpoint is not a neighbour")
                progress.at, progress.moves = event.to, progress.moves + 1
            case Show():
                progress.hidden = False
            case Visibility():
                progress.hidden = not event.visible

    def to_log(self, progress: P, event: Entry) -> Row:
        """The data to store for an event that has just been applied. `from_log` is its inverse."""
        data = {name: value for name, value in vars(event).items() if name not in ("seq", "t", "kind")}
        if event.kind == "move":
            data["to"] = self.scene.viewpoints[progress.at]
        return data

    def from_log(self, seq: int, t: int, kind: str, data: Row) -> Entry:
        if kind == "move":
            data = data | {"to": self.scene.index[data["to"]]}
        return self.events.validate_python({"seq": seq, "t": t, "kind": kind} | data)

    @abstractmethod
    def told(self, progress: P) -> Mapping[str, Any]:
        """What the kind's player needs. Never a gold label, a score, a source or the condition's name."""

    def reply(self, progress: P) -> Row:
        """What the browser is told when its events are confirmed."""
        return {}

    @abstractmethod
    def passed(self, progress: P) -> bool:
        """Whether the answer is good enough for a practice or check task."""

    def scores(self, progress: P, path: Sequence[str]) -> Row:
        """The fields of Trial that the kind fills in when the participant answers."""
        return {}

    @abstractmethod
    def row(self, trial: Trial) -> Row:
        """The kind's own columns in the export's `trials`."""

    @abstractmethod
    def outcome(self, progress: Row) -> str:
        """The participant's answer in a line, for researchers. `progress` is as it is stored."""

    def shown(self) -> list[tuple[str, str]]:
        """The texts beside the route, each with its heading, for a replay."""
        return []

    def event_row(self, row: Row) -> Row:
        """An event's data as the export's `events` shows it."""
        return row

    @abstractmethod
    def simulate(self, path: Sequence[str], chance: random.Random) -> Iterator[Row]:
        """The events of a simulated participant, without `seq` and `t`. They pass any practice or check task."""

    def simulated_moves(self, path: Sequence[str]) -> Iterator[Row]:
        for here, there in pairwise(self.scene.walk(path)):
            heading, _ = bearing(self.scene.positions[here], self.scene.positions[there])
            yield {"kind": "look", "samples": [[0, heading, 0, 1.65]]}
            yield {"kind": "move", "to": there}
