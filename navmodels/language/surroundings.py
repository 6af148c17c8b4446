"""The facts about a route that an instruction can state, in a scene whose rooms and objects are known."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from navcore.geometry import bearing, wrap
from navcore.scenes import Labels
from navmodels.routes import Route

STAIR_RISE = 0.3
SLIGHT, SQUARE, BACK = math.radians(28), math.radians(55), math.radians(145)


class Placed(NamedTuple):
    name: str
    room: str
    position: Sequence[float]


class Seen(NamedTuple):
    name: str
    distance: float
    angle: float  # from the way that the walker faces, positive to the right

    @property
    def side(self) -> str:
        if abs(self.angle) < SLIGHT:
            return "in front of you"
        return "behind you" if abs(self.angle) > BACK else f"on your {hand(self.angle)}"


def hand(angle: float) -> str:
    return "right" if angle > 0 else "left"


class Surroundings:
    """`at` numbers the route's viewpoints. Rooms, and which objects are in sight, come from the scene's labels."""

    def __init__(self, route: Route, objects: Sequence[Placed]) -> None:
        self.route, self.objects = route, objects
        self.rooms = [self._labels(viewpoint).room or "room" for viewpoint in route.viewpoints]
        self.last = len(self.rooms) - 1

    def near(self, at: int, reach: float, facing: float = 0.0) -> list[Seen]:
        """The objects in sight that stand in this room or the next."""
        visible, rooms = self._labels(self.route.viewpoints[at]).objects, (*self.rooms[at : at + 2], "stairs")
        height = self.route.positions[at, 2]
        seen = (
            self._seen(at, placed.name, placed.position, facing)
            for placed in self.objects
            if placed.name in visible and placed.room in rooms and abs(placed.position[2] - height) < 1.7
        )
        return [one for one in seen if one.distance < reach]

    def passed(self, at: int) -> list[Seen]:
        """The objects that go by to one side on leaving a viewpoint."""
        length = self.route.lengths[at] + 0.3 * (at + 1 < self.last)
        return [
            one
            for one in self.near(at, 6.0, self.route.leaving[at])
            if -0.3 < one.distance * math.cos(one.angle) < length
            and 0.3 < abs(one.distance * math.sin(one.angle)) < 2.4
        ]

    def approached(self, at: int) -> list[Seen]:
        seen = self.near(at, 6.0, self.route.leaving[at])
        return [one for one in seen if abs(one.angle) < SLIGHT and one.distance > self.route.lengths[at] - 0.3]

    def side_rooms(self, at: int) -> list[Seen]:
        """The rooms one step away that the route does not visit."""
        return [way for way in self._ways(at) if way.name not in self.rooms and way.distance < 3.5]

    def doors_passed(self, at: int) -> int:
        """How many rooms have opened to the side on which the route now turns off, since it entered this room."""
        side, earlier = hand(self.route.turns[at]), at
        while (
            earlier > 0
            and self.rooms[earlier - 1] == self.rooms[at]
            and (earlier == at or abs(self.route.turns[earlier]) < SQUARE)
        ):
            earlier -= 1
        return len(
            {way.name for step in range(earlier + 1, at) for way in self.side_rooms(step) if hand(way.angle) == side}
        )

    def flight_ended(self, at: int) -> str | None:
        """Which end of a flight of stairs has just been reached, if any."""
        climbs = self.route.climbs
        if (
            at
            and abs(climbs[at - 1]) > STAIR_RISE >= abs(climbs[at])
            and (self.rooms[at] != "stairs" or at < self.last)
        ):
            return "top" if climbs[at - 1] > 0 else "bottom"
        return None

    def hallway_ended(self, at: int) -> bool:
        along = at > 0 and self.rooms[at - 1 : at + 1] == ["hallway"] * 2
        return along and not any(abs(way.angle) < SQUARE and way.name == "hallway" for way in self._ways(at))

    def _ways(self, at: int) -> list[Seen]:
        scene, facing = self.route.scene, self.route.arriving[at]
        neighbours = scene.neighbours(self.route.viewpoints[at])
        return [
            self._seen(at, self._labels(other).room or "room", scene.position(other), facing) for other in neighbours
        ]

    def _seen(self, at: int, name: str, position: Sequence[float] | np.ndarray, facing: float) -> Seen:
        origin = self.route.positions[at]
        return Seen(name, math.dist(origin[:2], position[:2]), wrap(bearing(origin, position)[0] - facing))

    def _labels(self, viewpoint: str) -> Labels:
        return self.route.scene.labels.get(viewpoint, Labels())
