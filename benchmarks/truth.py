"""Whether the speaker's words are true of a generated house, by the house's own geometry."""

from collections.abc import Iterator, Sequence

from navcore.scenes import Scene
from navcore.tasks import Task
from navmodels.language.actions import Action, find_actions
from navmodels.language.landmarks import ROOMS, VAGUE, family
from navmodels.language.surroundings import SLIGHT, SQUARE, STAIR_RISE, Placed, Surroundings
from navmodels.routes import Route

IN_SIGHT = 8.0  # metres
UNRECORDED = VAGUE | {"", "door", "archway", "window", "landing", "railing"}


def false_claims(task: Task, scene: Scene, objects: Sequence[Placed]) -> Iterator[str]:
    """Turns and climbs that the route never makes, rooms that it never enters, and objects that are not to be seen.

    An object must stand in a room of the route, and on the side that is given. The order of claims is not checked.
    """
    route = Route(scene, scene.walk(task.path), task.heading)
    facts = Surroundings(route, objects)
    for action in find_actions(task.instruction):
        if not (_is_made(action, route) and _is_there(action, facts)):
            yield " ".join(action.meaning)


def _is_made(action: Action, route: Route) -> bool:
    direction, landmark = action.meaning
    made = {"turn:left": -route.turns > SLIGHT, "turn:right": route.turns > SLIGHT}
    if landmark == "stairs":
        made |= {"move:up": route.climbs > STAIR_RISE, "move:down": route.climbs < -STAIR_RISE}
    return direction not in made or bool(made[direction].any())


def _is_there(action: Action, facts: Surroundings) -> bool:
    (direction, landmark), route = action.meaning, facts.route
    if landmark in UNRECORDED:
        return True
    if landmark in ROOMS:
        return family(landmark) in map(family, facts.rooms)
    angles = [
        seen.angle
        for at in range(len(route.steps))
        for facing in (route.arriving[at], route.leaving[at])
        for seen in facts.near(at, IN_SIGHT, facing)
        if family(seen.name) == family(landmark)
    ]
    sides = {"side:left": lambda a: a < 0, "side:right": lambda a: a > 0, "side:ahead": lambda a: abs(a) < SQUARE}
    return any(map(sides.get(direction, lambda _: True), angles)) or (landmark == "stairs" and "stairs" in facts.rooms)
