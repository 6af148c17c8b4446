"""The building as boxes: the shell that blocks the view, and the trim that only decorates it."""

from collections.abc import Iterator

from tools.houses.catalogue import ROOM_KINDS
from tools.houses.geometry import Box, Rect
from tools.houses.plan import CEILING, HALF_WALL, STAIR_RUN, STOREY, Plan, Room
from tools.houses.walls import Opening, Wall, walls_of

STEPS = 16
GOING, RISER = STAIR_RUN / STEPS, STOREY / STEPS
RAIL_HEIGHT = 0.95


def shell(plan: Plan) -> list[Box]:
    boxes = [box for wall in walls_of(plan) for box in wall.masonry()]
    for room in plan.rooms:
        base = room.floor * STOREY
        floors = _around_the_well(room, plan.stairs) if plan.stairs and room.floor == 1 else [room.rect]
        ceilings = room.inside.without(plan.stairs) if plan.stairs and room.floor == 0 else [room.inside]
        boxes += [Box(rect, base - 0.02, base + 0.001, room.flooring) for rect in floors]
        boxes += [Box(rect, base + CEILING, base + STOREY - 0.02, "ceiling") for rect in ceilings]
    if plan.stairs:
        boxes += [Box(_step(plan.stairs, step), 0, (step + 1) * RISER - 0.035, "trim") for step in range(STEPS)]
    return boxes


def trim(plan: Plan) -> Iterator[Box]:
    for wall in walls_of(plan):
        yield from wall.layer((HALF_WALL, HALF_WALL + 0.018), 0, 0.13, "trim")
        if not (plan.stairs and wall.room.floor == 0 and wall.room.rect.overlaps(plan.stairs)):
            yield from wall.layer((HALF_WALL, HALF_WALL + 0.04), CEILING - 0.08, CEILING, "trim")
        if ROOM_KINDS[wall.room.kind].tiled:
            yield from wall.layer((HALF_WALL, HALF_WALL + 0.006), 0.13, 1.42, "wall tile")
        for opening in wall.openings:
            yield from _frame(wall, opening)
    if plan.stairs:
        yield from _staircase(plan, plan.stairs)


def _around_the_well(room: Room, stairs: Rect) -> list[Rect]:
    """The upper floor, less the stairwell and the sliver between the well and the wall beside it."""
    return [rect for rect in room.rect.without(stairs) if rect.overlaps(room.inside)]


def _step(stairs: Rect, step: int) -> Rect:
    return stairs._replace(y0=stairs.y0 + step * GOING, y1=stairs.y0 + (step + 1) * GOING)


def _frame(wall: Wall, opening: Opening) -> Iterator[Box]:
    start, end, sill, head = opening
    depth = (0, HALF_WALL + 0.025)
    for along in ((start - 0.08, start + 0.015), (end - 0.015, end + 0.08)):
        yield wall.box(along, depth, (sill, head - 0.015), "trim")
    yield wall.box((start - 0.08, end + 0.08), depth, (head - 0.015, head + 0.09), "trim")
    if opening.is_window:
        yield wall.box((start - 0.11, end + 0.11), (-0.02, HALF_WALL + 0.05), (sill - 0.04, sill + 0.01), "trim")
        panes = max(1, round((end - start) / 0.65))
        for index in range(1, panes):
            at = start + (end - start) * index / panes
            yield wall.box((at - 0.02, at + 0.02), (0.005, 0.045), (sill, head), "trim")
        yield wall.box((start, end), (0.01, 0.04), (head - 0.47, head - 0.44), "trim")


def _staircase(plan: Plan, stairs: Rect) -> Iterator[Box]:
    """Treads, a balustrade up each open side, and a guard around the well upstairs."""
    for step in range(STEPS):
        tread = _step(stairs, step)
        yield Box(tread._replace(y0=tread.y0 - 0.025), (step + 1) * RISER - 0.035, (step + 1) * RISER, "oak")
    room = plan.room_at(0, *stairs.centre)
    for edge, outward in ((stairs.x0, -1), (stairs.x1, 1)):
        if room and not room.inside.contains(edge + 0.2 * outward, stairs.y0):
            continue
        x = edge - 0.05 * outward
        yield Box(Rect.around(x, stairs.y0 + 0.03, 0.09, 0.09), 0, RAIL_HEIGHT + 0.25, "trim")
        yield Box(Rect.around(x, stairs.y1, 0.09, 0.09), STOREY, STOREY + RAIL_HEIGHT + 0.2, "trim")
        rail = Rect(x - 0.03, stairs.y0, x + 0.03, stairs.y1)
        yield Box(rail, RAIL_HEIGHT + 0.05, RAIL_HEIGHT + 0.12, "walnut", rise=STOREY)
        for index in range(1, 2 * STEPS):
            along = (index + 0.5) / (2 * STEPS)
            baluster = Rect.around(x, stairs.y0 + along * STAIR_RUN, 0.028, 0.028)
            yield Box(baluster, (index // 2 + 1) * RISER, along * STOREY + RAIL_HEIGHT + 0.07, "trim")
        yield from _guard(edge + 0.05 * outward, stairs.y0 - 0.05, edge + 0.05 * outward, stairs.y1)
    yield from _guard(stairs.x0 + 0.05, stairs.y0 - 0.05, stairs.x1 - 0.05, stairs.y0 - 0.05)


def _guard(x0: float, y0: float, x1: float, y1: float) -> Iterator[Box]:
    top = STOREY + RAIL_HEIGHT
    yield Box(Rect(x0, y0, x1, y1).grown(0.03), top, top + 0.05, "walnut")
    count = round((x1 - x0 + y1 - y0) / 0.125)
    for index in range(count + 1):
        size, extra = (0.085, 0.12) if index in (0, count) else (0.028, 0)
        x, y = x0 + (x1 - x0) * index / count, y0 + (y1 - y0) * index / count
        yield Box(Rect.around(x, y, size, size), STOREY, top + extra, "trim")
