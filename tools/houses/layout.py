"""Draws a floor plan at random: a hallway with rooms on both sides, and sometimes a wing and an upper floor."""

import itertools
import random
from collections import Counter

from tools.houses.catalogue import PAINTS, ROOM_KINDS
from tools.houses.geometry import Rect, gaps
from tools.houses.plan import HALF_WALL, STAIR_RUN, STAIR_WIDTH, Door, Plan, PlanError, Room, flight

ESSENTIAL = ("living room", "kitchen", "bathroom", "bedroom")


def random_layout(rng: random.Random) -> Plan:
    """Rooms and doors without furniture. Raises PlanError for a draw that makes no sensible house."""
    floors = rng.choice((1, 2))
    width = _between(rng, 2.7, 3.3) if floors == 2 else _between(rng, 1.8, 3.0)
    length, entry = _between(rng, 10.5, 15), _between(rng, 2.4, 3.2)
    plan = Plan([])
    if floors == 2:
        x = rng.choice((HALF_WALL, width - HALF_WALL - STAIR_WIDTH))
        plan.stairs = flight(x, _between(rng, entry + 1.4, length - STAIR_RUN - 1.6))
    west, east = -_between(rng, 3.4, 5.8), round(width + rng.uniform(3.4, 5.8), 1)
    spaces = []
    for floor in range(floors):
        plan.rooms.append(_room("hallway", floor, Rect(0, entry, width, length), rng))
        front = Rect(0, 0, width, entry)
        if floor == 0:
            plan.rooms.append(_room("entryway", floor, front, rng))
        else:
            spaces.append((floor, front))
        for x0, x1 in ((west, 0.0), (width, east)):
            spaces += [(floor, rect) for rect in _sliced(Rect(x0, 0, x1, length), rng)]
    if rng.random() < 0.5:
        back = Rect(rng.choice((west, -2.0)), length, width, round(length + rng.uniform(3.6, 5.2), 1))
        spaces.append((0, back))
    if rng.random() < 0.5:
        depth = _between(rng, 3, 4.5)
        x0, x1 = rng.choice(((west - depth, west), (east, east + depth)))
        spaces += [(0, rect) for rect in _sliced(Rect(x0, _between(rng, 0, 5), x1, length), rng)]
    _assign_kinds(plan, spaces, rng)
    _connect(plan, rng)
    return plan


def _between(rng: random.Random, low: float, high: float) -> float:
    return round(rng.uniform(low, high), 1)


def _room(kind: str, floor: int, rect: Rect, rng: random.Random) -> Room:
    return Room(kind, floor, rect, rng.choice(PAINTS), rng.choice(ROOM_KINDS[kind].floorings))


def _sliced(strip: Rect, rng: random.Random) -> list[Rect]:
    cuts = [strip.y0]
    while (cut := round(cuts[-1] + rng.uniform(2.4, 6.2), 1)) < strip.y1 - 2.4:
        cuts.append(cut)
    return [strip._replace(y0=y0, y1=y1) for y0, y1 in itertools.pairwise([*cuts, strip.y1])]


def _assign_kinds(plan: Plan, spaces: list[tuple[int, Rect]], rng: random.Random) -> None:
    used: Counter[str] = Counter()
    for floor, rect in rng.sample(spaces, len(spaces)):
        suitable = [
            name
            for name, kind in ROOM_KINDS.items()
            if kind.area[0] <= rect.area <= kind.area[1] and floor in kind.floors and used[name] < kind.most
        ]
        if not suitable:
            raise PlanError("no kind of room is left for a space")
        lacking = [name for name in ESSENTIAL if name in suitable and not used[name]]
        weights = [
            (4 if floor else 1.5) if name == "bedroom" else 3 if name == "dining room" else 1 for name in suitable
        ]
        name = lacking[0] if lacking else rng.choices(suitable, weights)[0]
        used[name] += 1
        plan.rooms.append(_room(name, floor, rect, rng))
    if not all(used[name] for name in ESSENTIAL):
        raise PlanError("an essential room is missing")


def _connect(plan: Plan, rng: random.Random) -> None:
    """Opens every room to the nearest way in from the hallway, then some living spaces to each other."""
    reached = [room for room in plan.rooms if room.kind == "hallway"]
    joined = []
    for source in reached:
        if source.kind in ("bathroom", "closet"):
            continue
        for room in plan.rooms:
            if room not in reached and _add_door(plan, source, room, rng):
                reached.append(room)
                joined.append((source, room))
    if len(reached) < len(plan.rooms):
        raise PlanError("a room has no way in")
    for first, second in itertools.combinations(plan.rooms, 2):
        new = (first, second) not in joined and (second, first) not in joined
        if new and _is_open(first) and _is_open(second) and rng.random() < 0.8:
            _add_door(plan, first, second, rng)


def _is_open(room: Room) -> bool:
    return room.kind in ("hallway", "entryway") or ROOM_KINDS[room.kind].open


def _add_door(plan: Plan, first: Room, second: Room, rng: random.Random) -> bool:
    if first.floor != second.floor:
        return False
    for axis in (0, 1):
        for line in set(first.rect.span(1 - axis)) & set(second.rect.span(1 - axis)):
            low = max(first.rect.span(axis)[0], second.rect.span(axis)[0]) + 0.25
            high = min(first.rect.span(axis)[1], second.rect.span(axis)[1]) - 0.25
            stairs = plan.stairs
            beside_stairs = stairs and axis == 1 and stairs.x0 - 0.2 < line < stairs.x1 + 0.2
            free = gaps(low, high, [stairs.grown(0.2).span(1)] if stairs and beside_stairs else [])
            if wide_enough := [(start, end) for start, end in free if end - start >= 1.0]:
                start, end = rng.choice(wide_enough)
                width = min(end - start, rng.uniform(1.4, 2.4) if _is_open(first) and _is_open(second) else 1.0)
                at = rng.uniform(start + width / 2, end - width / 2)
                x, y = (line, at) if axis else (at, line)
                plan.doors.append(Door(first.floor, x, y, width, axis))
                return True
    return False
