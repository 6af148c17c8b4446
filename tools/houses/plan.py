"""What a house is made of. x runs east, y north and z up, in metres."""

from dataclasses import dataclass, field

from tools.houses.catalogue import MODELS
from tools.houses.geometry import Box, Point, Point3, Rect

STOREY = 3.0
CEILING = 2.75
HALF_WALL = 0.06
DOOR_HEIGHT = 2.15
CAMERA_HEIGHT = 1.5
STAIR_WIDTH = 1.1
STAIR_RUN = 4.0
LANDING = 0.7
COMPASS = {"north": 0, "east": 90, "south": 180, "west": 270}


class PlanError(ValueError):
    """A plan that cannot be built; the message says why."""


@dataclass(frozen=True)
class Piece:
    model: str
    x: float
    y: float
    up: float
    facing: int

    @property
    def rect(self) -> Rect:
        width, depth, _ = MODELS[self.model].size
        return Rect.around(self.x, self.y, *((depth, width) if self.facing % 180 else (width, depth)))

    @property
    def top(self) -> float:
        return self.up + MODELS[self.model].size[2]

    @property
    def in_the_way(self) -> bool:
        """People walk over rugs and under chandeliers."""
        return self.top > 0.05 and self.up < 1.9

    def box(self, floor: int) -> Box:
        return Box(self.rect, floor * STOREY + self.up, floor * STOREY + self.top)


@dataclass
class Room:
    """`rect` follows the centre lines of the walls. What is None is chosen from the plan's seed."""

    kind: str
    floor: int
    rect: Rect
    paint: str
    flooring: str
    furniture: list[Piece] | None = None
    viewpoints: list[Point] | None = None

    @property
    def inside(self) -> Rect:
        return self.rect.grown(-HALF_WALL)

    @property
    def pieces(self) -> list[Piece]:
        return self.furniture or []


@dataclass(frozen=True)
class Door:
    """An open doorway in a wall that runs along `axis` (0 for x, 1 for y)."""

    floor: int
    x: float
    y: float
    width: float
    axis: int

    def zone(self, reach: float) -> Rect:
        """The doorway and the floor up to `reach` on either side of it."""
        return Rect.around(self.x, self.y, *((2 * reach, self.width) if self.axis else (self.width, 2 * reach)))


@dataclass
class Plan:
    """`stairs` is one straight flight that climbs northward from floor 0 to floor 1."""

    rooms: list[Room]
    doors: list[Door] = field(default_factory=list)
    stairs: Rect | None = None
    seed: int = 0

    def room_at(self, floor: int, x: float, y: float) -> Room | None:
        return next((room for room in self.rooms if room.floor == floor and room.rect.contains(x, y)), None)


@dataclass
class Viewpoint:
    id: str
    position: Point3
    room: str
    links: list[str] = field(default_factory=list)


def flight(x: float, y: float) -> Rect:
    """The stairs whose south-west corner is at x, y."""
    return Rect(x, y, x + STAIR_WIDTH, y + STAIR_RUN)


def with_landings(stairs: Rect) -> Rect:
    return stairs._replace(y0=stairs.y0 - LANDING - 0.3, y1=stairs.y1 + LANDING + 0.3)
