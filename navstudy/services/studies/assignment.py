"""The design as a numbered list of slots. A slot says which routes a participant walks, in which conditions.

Slots come in blocks of as many as there are conditions. All in a block share their routes and, between them, put each
of those routes once in each condition. Blocks take routes in turn from one seeded ordering, so every cell of
route × condition stays within one trial of every other.
"""

import random
from dataclasses import dataclass
from functools import cached_property


@dataclass(frozen=True)
class Cell:
    route: int
    condition: int
    lap: int  # how many earlier blocks had this route; it picks among the route's instructions


@dataclass(frozen=True)
class Design:
    routes: int
    conditions: int
    routes_each: int
    within: bool
    seed: int

    def row(self, slot: int) -> int:
        """Between subjects, the slot's condition. Within subjects, its row of the Latin square."""
        block, place = divmod(slot, self.conditions)
        return self._shuffled(self.conditions, f"rows {block}")[place]

    def conditions_of(self, slot: int) -> list[int]:
        """The condition at each position."""
        if not self.within:
            return [self.row(slot)] * self.routes_each
        # A Williams square, in which each condition follows each other one equally often. With an odd number of
        # conditions that takes the square and its mirror image, so blocks alternate between the two.
        count, row = self.conditions, self.row(slot)
        sign = -1 if count % 2 and slot // count % 2 else 1
        order = [(row + sign * ((n + 1) // 2 if n % 2 else -(n // 2))) % count for n in range(count)]
        return [order[position % count] for position in range(self.routes_each)]

    def cells(self, slot: int) -> list[Cell]:
        block = slot // self.conditions
        turns = [block * self.routes_each + n for n in self._shuffled(self.routes_each, f"order {block}")]
        return [
            Cell(self._ordering[turn % self.routes], condition, turn // self.routes)
            for turn, condition in zip(turns, self.conditions_of(slot), strict=True)
        ]

    def uses(self, slots: int) -> list[int]:
        """How often each route is walked in every condition, once the blocks that these slots begin are full."""
        laps, rest = divmod(-(-slots // self.conditions) * self.routes_each, self.routes)
        once_more = set(self._ordering[:rest])
        return [laps + (route in once_more) for route in range(self.routes)]

    def check_positions(self, slot: int, count: int) -> list[int]:
        """How many routes come before each check task: at least one, so that a check is never the first."""
        gaps = self._shuffled(self.routes_each, f"check {slot // self.conditions}")
        return sorted(1 + gaps[n % len(gaps)] for n in range(count))

    @cached_property
    def _ordering(self) -> list[int]:
        return self._shuffled(self.routes, "routes")

    def _shuffled(self, count: int, purpose: str) -> list[int]:
        # Of Python's generator only random() is promised to stay the same, and a running study outlives upgrades.
        generator = random.Random(f"{self.seed} {purpose}")
        return sorted(range(count), key=lambda _: generator.random())
