"""A scene while it is being made: what is known about its photos, and where that puts them so far.

The browser's editor reads and writes this as JSON; its copy of the shapes is in static/src/scenes/draft.ts.
"""

import math
from collections.abc import Mapping
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from navcore.errors import InputError
from navcore.geometry import wrap
from navcore.images import PanoramaSource
from navcore.scenes import CAMERA_HEIGHT, MAX_VIEWPOINTS, Labels, Ring, Scene

Name = Annotated[str, Field(min_length=1, max_length=200)]
Words = Annotated[str, Field(max_length=200)]
Metres = Annotated[float, Field(gt=-1e8, lt=1e8)]
Length = Annotated[float, Field(gt=0, le=1e5)]


class Part(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, extra="forbid")


class Viewpoint(Part):
    name: Name
    placed: bool = False
    x: Metres = 0
    y: Metres = 0
    z: Metres = CAMERA_HEIGHT
    height: Metres = CAMERA_HEIGHT
    turn: float = 0  # where heading 0 of its stored panorama points in the world
    room: Words = ""
    proposed_room: Words = ""


class Mark(Part):
    """Where the photo `target` was taken, as seen in the photo `origin`, before that is turned."""

    origin: Name
    target: Name
    heading: float
    elevation: float = 0
    by: Literal["click", "tour", "match"]
    # A match says how sure it is, and gives a distance, as in layout.Bearing.
    spread: Length | None = None
    distance: Length | None = None
    distance_spread: Length | None = None


class Link(Part):
    ends: tuple[Name, Name]
    metres: Length | None = None  # typed by a person
    guessed: bool = False  # nothing gave its length
    doubtful: bool = False  # proposed on a weak match, or over floor that did not look open


class FloorPlan(Part):
    floor: int
    image: Annotated[str, Field(pattern="^[0-9a-f]{20}$")]
    x: Metres = 0  # of its centre
    y: Metres = 0
    width: Length = 20
    turn: float = 0


class Draft(Part):
    viewpoints: Annotated[list[Viewpoint], Field(max_length=MAX_VIEWPOINTS)] = []
    links: Annotated[list[Link], Field(max_length=20 * MAX_VIEWPOINTS)] = []
    marks: Annotated[list[Mark], Field(max_length=20 * MAX_VIEWPOINTS)] = []
    plans: Annotated[list[FloorPlan], Field(max_length=200)] = []
    height: Length = CAMERA_HEIGHT  # of the camera, for the photos to come
    storey: Length = 3  # from one floor to the next
    ground: Metres = 0  # the z of floor 0
    scale_known: bool = False

    @model_validator(mode="after")
    def _names_only_its_viewpoints(self) -> Self:
        names = self.index
        if len(names) < len(self.viewpoints):
            raise ValueError("two viewpoints have the same name")
        for first, second in [link.ends for link in self.links] + [(m.origin, m.target) for m in self.marks]:
            if first == second or first not in names or second not in names:
                raise ValueError(f"{first} and {second} are not two of its viewpoints")
        return self

    @property
    def index(self) -> dict[str, int]:
        return {viewpoint.name: number for number, viewpoint in enumerate(self.viewpoints)}

    def link(self, first: str, second: str) -> Link | None:
        return next((link for link in self.links if {first, second} == set(link.ends)), None)

    def remove(self, names: set[str]) -> None:
        self.viewpoints = [viewpoint for viewpoint in self.viewpoints if viewpoint.name not in names]
        self.links = [link for link in self.links if names.isdisjoint(link.ends)]
        self.marks = [mark for mark in self.marks if names.isdisjoint((mark.origin, mark.target))]

    def islands(self) -> list[list[Viewpoint]]:
        """The placed viewpoints, in groups between which there is no way. The largest is first."""
        group = {viewpoint.name: [viewpoint] for viewpoint in self.viewpoints if viewpoint.placed}
        for first, second in (link.ends for link in self.links):
            if first in group and second in group and group[first] is not group[second]:
                small, large = sorted((group[first], group[second]), key=len)
                large += small
                group |= dict.fromkeys((viewpoint.name for viewpoint in small), large)
        return sorted({id(island): island for island in group.values()}.values(), key=len, reverse=True)

    def scene(self, name: str, photos: Mapping[str, PanoramaSource], labels: Mapping[str, Labels]) -> Scene:
        """The placed viewpoints. `labels` gives their objects; rooms are the draft's own."""
        placed = {viewpoint.name: viewpoint for viewpoint in self.viewpoints if viewpoint.placed}
        if not placed:
            raise InputError("no photo has been placed")
        index = {at: number for number, at in enumerate(placed)}
        near: dict[str, set[str]] = {at: set() for at in placed}
        for first, second in (link.ends for link in self.links):
            if first in placed and second in placed:
                near[first].add(second)
                near[second].add(first)
        rooms = {at: viewpoint.room.strip().lower() or None for at, viewpoint in placed.items()}
        known = {at: labels.get(at, Labels()) for at in placed if rooms[at] or at in labels}
        return Scene(
            name=name,
            viewpoints=tuple(placed),
            positions=np.array([[viewpoint.x, viewpoint.y, viewpoint.z] for viewpoint in placed.values()]),
            heights=tuple(viewpoint.height for viewpoint in placed.values()),
            links=tuple(tuple(sorted(index[other] for other in near[at])) for at in placed),
            panoramas={at: photos[at].turned(viewpoint.turn) for at, viewpoint in placed.items() if at in photos},
            labels={at: Labels(rooms[at], entry.objects, entry.sightings) for at, entry in known.items()},
            rings={
                (mark.origin, mark.target): Ring(wrap(mark.heading + placed[mark.origin].turn), mark.elevation)
                for mark in self.marks
                if mark.by != "match" and mark.target in near.get(mark.origin, ())
            },
            scale_known=self.scale_known,
        )

    @classmethod
    def of(cls, scene: Scene, turns: Mapping[str, float]) -> Draft:
        """For editing a scene that came as files."""
        names, floors = scene.viewpoints, scene.positions[:, 2] - scene.heights
        return cls(
            viewpoints=[
                Viewpoint(name=at, placed=True, x=x, y=y, z=z, height=height, turn=turns.get(at, 0), room=room or "")
                for at, (x, y, z), height in zip(names, scene.positions.tolist(), scene.heights, strict=True)
                for room in [scene.labels.get(at, Labels()).room]
            ],
            links=[
                Link(ends=(names[at], names[to]), guessed=not scene.scale_known)
                for at, near in enumerate(scene.links)
                for to in near
                if at < to
            ],
            marks=[
                Mark(origin=at, target=to, heading=ring.heading - turns.get(at, 0), elevation=ring.elevation, by="tour")
                for (at, to), ring in scene.rings.items()
            ],
            height=float(np.clip(np.median(scene.heights), 0.1, None)),
            ground=float(np.quantile(floors, 0.1, method="lower")),
            scale_known=scene.scale_known,
        )


def span(first: Viewpoint, second: Viewpoint) -> float:
    """Metres between two viewpoints on the map."""
    return math.hypot(second.x - first.x, second.y - first.y)
