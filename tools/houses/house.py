"""Turns a seed or a plan into a furnished house with a navigation graph."""

import random
from collections.abc import Callable
from dataclasses import dataclass, replace

from tools.houses.furnishing import furnish
from tools.houses.graph import build_graph
from tools.houses.layout import random_layout
from tools.houses.plan import Plan, PlanError, Viewpoint

ATTEMPTS = 200


@dataclass(frozen=True)
class House:
    plan: Plan
    viewpoints: list[Viewpoint]


def seeded_house(seed: int) -> House:
    return _first_that_works(lambda rng: replace(random_layout(rng), seed=seed), seed)


def planned_house(plan: Plan) -> House:
    return _first_that_works(lambda _: plan, plan.seed)


def _first_that_works(draw: Callable[[random.Random], Plan], seed: int) -> House:
    """Random furniture can fail to fit or can cut a room off, and drawing again is cheaper than repairing."""
    rng = random.Random(seed)
    for _ in range(ATTEMPTS):
        try:
            plan = draw(rng)
            rooms = [
                replace(room, furniture=furnish(plan, room, rng)) if room.furniture is None else room
                for room in plan.rooms
            ]
            furnished = replace(plan, rooms=rooms)
            return House(furnished, build_graph(furnished, rng))
        except PlanError as error:
            failure = error
    raise failure
