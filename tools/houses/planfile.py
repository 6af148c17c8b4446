"""Reads and checks a plan written in TOML."""

import itertools
import re
import tomllib
from pathlib import Path
from typing import Any

from tools.houses.catalogue import FLOORINGS, PAINTS, ROOM_KINDS, SETS
from tools.houses.furnishing import against_wall, standing_at
from tools.houses.geometry import Rect
from tools.houses.plan import COMPASS, Door, Piece, Plan, PlanError, Room, flight, with_landings


def read_plan(path: Path) -> Plan:
    record = "top level"
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8"))
        _only(table, "seed", "stairs", "doors", "rooms")
        plan = Plan([], stairs=flight(*table["stairs"]) if "stairs" in table else None, seed=int(table.get("seed", 0)))
        for number, row in enumerate(table["rooms"], 1):
            record = f"room {number}"
            plan.rooms.append(_room(row, plan))
        for number, row in enumerate(table.get("doors", []), 1):
            record = f"door {number}"
            plan.doors.append(_door(row, plan))
        record = "top level"
        _check_floors(plan)
    except OSError as error:
        raise PlanError(f"{path}: {error.strerror}") from error
    except KeyError as error:
        raise PlanError(f"{path}: {record}: {error} is missing") from error
    except (TypeError, ValueError) as error:
        raise PlanError(f"{path}: {record}: {error}") from error
    return plan


def _only(row: dict[str, Any], *keys: str) -> None:
    for key in row:
        _one_of("key", key, keys)


def _one_of(what: str, value: Any, choices: Any) -> Any:
    if value not in choices:
        raise PlanError(f"unknown {what} {value!r}; choose from {', '.join(map(str, sorted(choices)))}")
    return value


def _room(row: dict[str, Any], plan: Plan) -> Room:
    _only(row, "kind", "floor", "rect", "paint", "flooring", "furniture", "viewpoints")
    kind = _one_of("kind", row["kind"], ROOM_KINDS)
    room = Room(
        kind,
        _one_of("floor", row.get("floor", 0), (0, 1)),
        Rect(*map(float, row["rect"])),
        row.get("paint", PAINTS[len(plan.rooms) % len(PAINTS)]),
        _one_of("flooring", row.get("flooring", ROOM_KINDS[kind].floorings[0]), FLOORINGS),
    )
    if min(room.rect.x1 - room.rect.x0, room.rect.y1 - room.rect.y0) < 1.2:
        raise PlanError("rect must be [west, south, east, north] and at least 1.2 m each way")
    if not re.fullmatch(r"#[0-9a-fA-F]{6}", room.paint):
        raise PlanError(f"paint {room.paint!r} is not a colour like #bccbb6")
    for other in plan.rooms:
        if other.floor == room.floor and other.rect.overlaps(room.rect):
            raise PlanError(f"it overlaps the {other.kind}")
    if "furniture" in row:
        room.furniture = [piece for entry in row["furniture"] for piece in _pieces(entry, room)]
    if "viewpoints" in row:
        room.viewpoints = [(float(x), float(y)) for x, y in row["viewpoints"]]
        for point in room.viewpoints:
            if not room.inside.contains(*point):
                raise PlanError(f"viewpoint {list(point)} is outside the room")
    return room


def _pieces(entry: dict[str, Any], room: Room) -> list[Piece]:
    _only(entry, "set", "wall", "at", "facing")
    name = _one_of("set", entry["set"], SETS)
    if "wall" in entry:
        pieces = against_wall(name, room, _one_of("wall", entry["wall"], COMPASS), float(entry["at"]))
    else:
        x, y = entry["at"]
        pieces = standing_at(name, x, y, COMPASS[_one_of("facing", entry.get("facing", "north"), COMPASS)])
    if not all(room.rect.encloses(piece.rect) for piece in pieces):
        raise PlanError(f"the set {name!r} sticks out of the room")
    return pieces


def _door(row: dict[str, Any], plan: Plan) -> Door:
    _only(row, "floor", "at", "width")
    x, y = row["at"]
    for axis in (0, 1):
        door = Door(row.get("floor", 0), x, y, float(row.get("width", 1.0)), axis)
        zone = door.zone(0.1)
        rooms = [room.rect for room in plan.rooms if room.floor == door.floor and room.rect.overlaps(zone)]
        for first, second in itertools.permutations(rooms, 2):
            on_the_wall = first.span(1 - axis)[1] == (y, x)[axis] == second.span(1 - axis)[0]
            low, high = zone.span(axis)
            if on_the_wall and all(r.span(axis)[0] < low < high < r.span(axis)[1] for r in (first, second)):
                return door
    raise PlanError("it is not within a wall that two rooms share")


def _check_floors(plan: Plan) -> None:
    if not plan.rooms:
        raise PlanError("there are no rooms")
    for floor in (0, 1) if plan.stairs else ():
        rooms = [room for room in plan.rooms if room.floor == floor]
        if plan.stairs and not any(room.inside.encloses(with_landings(plan.stairs)) for room in rooms):
            raise PlanError(f"the stairs and 1 m at each end must fit inside one room on floor {floor}")
