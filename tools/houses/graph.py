"""Chooses viewpoints and links those between which a person can walk straight."""

import hashlib
import itertools
import math
import random

import numpy as np

from tools.houses.geometry import Point, Rect, crossings
from tools.houses.plan import CAMERA_HEIGHT, LANDING, STOREY, Plan, PlanError, Room, Viewpoint
from tools.houses.structure import GOING, RISER
from tools.houses.walls import walls_of

SPACING = 1.5
LONGEST_EDGE = 3.4
STANDING_CLEARANCE = 0.3
WALKING_CLEARANCE = 0.08
STEPS_WITH_VIEWPOINTS = (4, 11)


def build_graph(plan: Plan, rng: random.Random) -> list[Viewpoint]:
    """A connected graph that enters every room. Raises PlanError if the furniture or doors allow none."""
    viewpoints: list[Viewpoint] = []
    landings, required = [], []
    for floor in sorted({room.floor for room in plan.rooms}):
        obstacles = _obstacles(plan, floor)
        fixed = [point for room in plan.rooms if room.floor == floor for point in room.viewpoints or []]
        if stairs := plan.stairs:
            fixed.insert(0, (stairs.centre[0], stairs.y1 + LANDING if floor else stairs.y0 - LANDING))
        points = _scatter(plan, floor, fixed, obstacles, rng)
        level = [_viewpoint(x, y, floor * STOREY, _room(plan, floor, (x, y)).kind) for x, y in points]
        for first, second in _edges(points, obstacles):
            _link(level[first], level[second])
        viewpoints += level
        landings += level[:1]
        required += level[: len(fixed)]
    if stairs := plan.stairs:
        steps = [
            _viewpoint(stairs.centre[0], stairs.y0 + (step + 0.5) * GOING, (step + 1) * RISER, "stairs")
            for step in STEPS_WITH_VIEWPOINTS
        ]
        for lower, upper in itertools.pairwise([landings[0], *steps, landings[1]]):
            _link(lower, upper)
        viewpoints += steps
    return _connected(plan, viewpoints, required)


def _viewpoint(x: float, y: float, ground: float, room: str) -> Viewpoint:
    position = round(x, 3), round(y, 3), round(ground + CAMERA_HEIGHT, 3)
    # The leading letter keeps spreadsheets from reading an id such as 12e45678 as a number.
    return Viewpoint("v" + hashlib.sha256(repr(position).encode()).hexdigest()[:7], position, room)


def _room(plan: Plan, floor: int, point: Point) -> Room:
    room = plan.room_at(floor, *point)
    assert room is not None
    return room


def _link(first: Viewpoint, second: Viewpoint) -> None:
    first.links.append(second.id)
    second.links.append(first.id)


def _obstacles(plan: Plan, floor: int) -> list[Rect]:
    walls = [wall for wall in walls_of(plan) if wall.room.floor == floor]
    rects = [box.rect for wall in walls for box in wall.masonry() if box.z0 == floor * STOREY]
    rects += [piece.rect for room in plan.rooms if room.floor == floor for piece in room.pieces if piece.in_the_way]
    return [*rects, plan.stairs] if plan.stairs else rects


def _scatter(plan: Plan, floor: int, fixed: list[Point], obstacles: list[Rect], rng: random.Random) -> list[Point]:
    """Adds points to the rooms that list none: first on both sides of each door, then wherever there is space."""
    points = list(fixed)
    rooms = [room for room in plan.rooms if room.floor == floor and room.viewpoints is None]
    tight = np.array([rect.grown(WALKING_CLEARANCE) for rect in obstacles])
    roomy = np.array([rect.grown(STANDING_CLEARANCE) for rect in obstacles])
    for door in (door for door in plan.doors if door.floor == floor):
        target = door.x, door.y
        for side in rng.sample((-1, 1), 2):
            out, along = side * rng.uniform(0.7, 0.95), rng.uniform(-0.15, 0.15)
            point = (door.x + out, door.y + along) if door.axis else (door.x + along, door.y + out)
            near = [p for p in points if math.dist(p, point) < 1.2 and math.dist(p, target) < LONGEST_EDGE - 0.7]
            if usable := [p for p in near if not crossings(p, target, tight).any()]:
                target = usable[0]
            elif plan.room_at(floor, *point) in rooms and not crossings(point, point, roomy).any():
                points.append(point)
                target = point
    for room in rooms:
        x0, y0, x1, y1 = room.inside.grown(-0.5)
        darts = [(rng.uniform(x0, x1), rng.uniform(y0, y1)) for _ in range(round(8 * room.rect.area))]
        for point, hits in zip(darts, crossings(darts, darts, roomy), strict=True):
            if not hits.any() and all(math.dist(point, other) >= SPACING for other in points):
                points.append(point)
    return points


def _edges(points: list[Point], obstacles: list[Rect]) -> list[tuple[int, int]]:
    pairs = itertools.combinations(range(len(points)), 2)
    close = [(first, second) for first, second in pairs if math.dist(points[first], points[second]) <= LONGEST_EDGE]
    if not close:
        return []
    ends = np.array(points)[np.array(close)]  # [pairs, 2 ends, xy]
    blocked = crossings(ends[:, 0], ends[:, 1], [rect.grown(WALKING_CLEARANCE) for rect in obstacles])
    return [pair for pair, hits in zip(close, blocked, strict=True) if not hits.any()]


def _connected(plan: Plan, viewpoints: list[Viewpoint], required: list[Viewpoint]) -> list[Viewpoint]:
    """Drops scattered viewpoints that furniture has walled in."""
    links = {viewpoint.id: viewpoint.links for viewpoint in viewpoints}
    reached = list(links)[:1]
    for current in reached:
        reached += [other for other in links[current] if other not in reached]
    for viewpoint in required:
        if viewpoint.id not in reached:
            raise PlanError(
                f"the viewpoint at {list(viewpoint.position[:2])} in the {viewpoint.room} cannot be reached"
            )
    kept = [viewpoint for viewpoint in viewpoints if viewpoint.id in reached]
    for room in plan.rooms:
        positions = (viewpoint.position for viewpoint in kept if viewpoint.room == room.kind)
        if not any(z // STOREY == room.floor and room.rect.contains(x, y) for x, y, z in positions):
            raise PlanError(f"the {room.kind} on floor {room.floor} cannot be reached")
    return kept
