"""Each room's four walls, with their doorways and windows."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from tools.houses.catalogue import ROOM_KINDS
from tools.houses.geometry import Box, Rect, gaps
from tools.houses.plan import DOOR_HEIGHT, HALF_WALL, STOREY, Plan, Room

WINDOW_HEAD = 2.35
WINDOW_MARGIN = 0.4


class Opening(NamedTuple):
    start: float
    end: float
    sill: float
    head: float

    @property
    def is_window(self) -> bool:
        return self.sill > 0


@dataclass
class Wall:
    """A room's own half of a wall, which runs along `axis` at `line`. `inward` is the sign of the room's side."""

    room: Room
    axis: int
    line: float
    inward: int
    openings: list[Opening] = field(default_factory=list)

    def rect(self, start: float, end: float, near: float, far: float) -> Rect:
        """From `start` to `end` along the wall, and from `near` to `far` into the room."""
        low, high = sorted((self.line + self.inward * near, self.line + self.inward * far))
        return Rect(low, start, high, end) if self.axis else Rect(start, low, end, high)

    def box(
        self, along: tuple[float, float], depth: tuple[float, float], height: tuple[float, float], material: str
    ) -> Box:
        base = self.room.floor * STOREY
        return Box(self.rect(*along, *depth), base + height[0], base + height[1], material)

    def layer(self, depth: tuple[float, float], bottom: float, top: float, material: str) -> Iterator[Box]:
        """A band along the whole wall, with the openings cut out."""
        start, end = self.room.rect.span(self.axis)
        if self.axis:  # Stops short of the walls along x, since coincident faces render black.
            start, end = start + depth[1], end - depth[1]
        for along in gaps(start, end, [(opening.start, opening.end) for opening in self.openings]):
            yield self.box(along, depth, (bottom, top), material)
        for opening in self.openings:
            for height in gaps(bottom, top, [(opening.sill, opening.head)]):
                yield self.box((opening.start, opening.end), depth, height, material)

    def masonry(self) -> Iterator[Box]:
        return self.layer((0, HALF_WALL), 0, STOREY, self.room.paint)


def walls_of(plan: Plan) -> list[Wall]:
    walls = []
    for room in plan.rooms:
        for axis in (0, 1):
            for line, inward in zip(room.rect.span(1 - axis), (1, -1), strict=True):
                wall = Wall(room, axis, line, inward)
                wall.openings = [*_doorways(plan, wall), *_windows(plan, wall)]
                walls.append(wall)
    return walls


def _doorways(plan: Plan, wall: Wall) -> Iterator[Opening]:
    strip = wall.rect(*wall.room.rect.span(wall.axis), 0, HALF_WALL)
    for door in plan.doors:
        if door.floor == wall.room.floor and door.axis == wall.axis and door.zone(0.1).overlaps(strip):
            yield Opening(*door.zone(0).span(wall.axis), 0, DOOR_HEIGHT)


def _windows(plan: Plan, wall: Wall) -> Iterator[Opening]:
    """Windows fill the stretches of outside wall that have nothing tall in front of them."""
    room, span = wall.room, wall.room.rect.span(wall.axis)
    sill = 1.05 if ROOM_KINDS[room.kind].tiled else 0.8
    behind, in_front = wall.rect(*span, -0.5, 0), wall.rect(*span, 0, 0.25)
    blockers = [other.rect for other in plan.rooms if other.floor == room.floor and other.rect.overlaps(behind)]
    blockers += [piece.rect for piece in room.pieces if piece.top > 1.3 and piece.rect.overlaps(in_front)]
    for start, end in gaps(*span, [rect.span(wall.axis) for rect in blockers]):
        count = max(1, round((end - start) / 2.9))
        bay = (end - start) / count
        width = min(1.9, bay - 2 * WINDOW_MARGIN)
        for index in range(count if width >= 0.55 else 0):
            middle = start + (index + 0.5) * bay
            yield Opening(middle - width / 2, middle + width / 2, sill, WINDOW_HEAD)
