"""Places sets of furniture, where a plan says or at random."""

import math
import random

from tools.houses.catalogue import MODELS, ROOM_KINDS, SETS
from tools.houses.geometry import Rect
from tools.houses.plan import COMPASS, Piece, Plan, PlanError, Room, with_landings

TRIES = 40
DOOR_CLEARANCE = 1.25
WALKWAY = 0.7


def _arranged(name: str, x: float, y: float, facing: int) -> list[Piece]:
    """The set with the middle of its back at x, y."""
    east, north = round(math.sin(math.radians(facing))), round(math.cos(math.radians(facing)))
    pieces = []
    for model, across, gap, up, turn in SETS[name]:
        out = gap + MODELS[model].size[0 if turn % 180 else 1] / 2
        centre = x + out * east - across * north, y + out * north + across * east
        pieces.append(Piece(model, *centre, up, (facing + turn) % 360))
    return pieces


def standing_at(name: str, x: float, y: float, facing: int) -> list[Piece]:
    centre_x, centre_y = Rect.enclosing(piece.rect for piece in _arranged(name, 0, 0, facing)).centre
    return _arranged(name, x - centre_x, y - centre_y, facing)


def against_wall(name: str, room: Room, wall: str, at: float) -> list[Piece]:
    inside = room.inside
    back = {"north": (at, inside.y1), "east": (inside.x1, at), "south": (at, inside.y0), "west": (inside.x0, at)}
    return _arranged(name, *back[wall], (COMPASS[wall] + 180) % 360)


def furnish(plan: Plan, room: Room, rng: random.Random) -> list[Piece]:
    """Furniture for a room of this kind, clear of its doors and the stairs."""
    kind = ROOM_KINDS[room.kind]
    taken = [door.zone(DOOR_CLEARANCE).grown(0.1) for door in plan.doors if door.floor == room.floor]
    if plan.stairs:
        taken.append(with_landings(plan.stairs))
    extras = rng.sample(kind.extras, rng.randint(len(kind.extras) // 2, len(kind.extras)))
    furniture: list[Piece] = []
    for wish in [*kind.needs, *extras]:
        choices = wish.split("|")
        pieces = next(
            filter(None, (_find_place(rng.choice(choices), plan, room, taken, rng) for _ in range(TRIES))), []
        )
        if not pieces and wish in kind.needs:
            raise PlanError(f"the {room.kind} has no space for its {wish.replace('*', '').replace('|', ' or ')}")
        if pieces:
            furniture += pieces
            taken.append(Rect.enclosing(piece.rect for piece in pieces).grown(0.1))
    return furniture


def _find_place(choice: str, plan: Plan, room: Room, taken: list[Rect], rng: random.Random) -> list[Piece]:
    """One random placement, or nothing if it does not fit."""
    name, wall, inside = choice.rstrip("*"), rng.choice(list(COMPASS)), room.inside
    x, y = rng.uniform(inside.x0, inside.x1), rng.uniform(inside.y0, inside.y1)
    if choice.endswith("*"):
        pieces = standing_at(name, x, y, COMPASS[wall])
        bounds = inside.grown(-WALKWAY)
    else:
        pieces = against_wall(name, room, wall, y if COMPASS[wall] % 180 else x)
        bounds = inside
    blocking = [piece.rect for piece in pieces if piece.in_the_way]
    fits = all(inside.encloses(piece.rect) for piece in pieces) and all(map(bounds.encloses, blocking))
    if not fits or any(rect.overlaps(other) for rect in blocking for other in taken):
        return []
    if name == "front door" and any(
        other is not room and other.floor == room.floor and other.rect.overlaps(pieces[0].rect.grown(0.1))
        for other in plan.rooms
    ):
        return []
    return pieces
