"""The speaker that needs no training. It names only what it is sure of, and otherwise describes the route's shape."""

import math
import random
from collections.abc import Iterator, Sequence
from itertools import groupby

from navmodels.grounding.grounder import Grounder
from navmodels.language.grammar import joined
from navmodels.language.landmarks import family
from navmodels.language.surroundings import BACK, SLIGHT, SQUARE, STAIR_RISE, Seen, hand
from navmodels.routes import Route
from speaker.audiences import Audience
from speaker.speakers.facts import Facts, Thing

ATTEMPTS = 10  # for each candidate
FAR = 7  # metres; a longer stretch is always given its length
_LEAVE = ("leave", "exit")


def candidates(route: Route, grounder: Grounder, audience: Audience, count: int, seed: int) -> list[str]:
    """Different instructions, as far as there are any. The grammar has no likeliest: the first is like the rest."""
    facts, rng = Facts(route, grounder, audience.knows), random.Random(seed)
    texts: dict[str, None] = {}
    for _ in range(ATTEMPTS * count):
        texts[joined(_Writer(facts, rng, sides=audience.knows("left")).clauses(), rng)] = None
        if len(texts) == count:
            break
    return (list(texts) * count)[:count]


class _Writer:
    """Without `sides`, the audience cannot tell left from right, so each turn is tied to a landmark if it can be."""

    def __init__(self, facts: Facts, rng: random.Random, *, sides: bool) -> None:
        self.facts, self.route, self.rng, self.sides = facts, facts.route, rng, sides
        self.detail = rng.uniform(0.3, 0.9) if sides else 1.0
        self.named: set[str] = set()

    def clauses(self) -> Iterator[str]:
        for stretch in self._stretches():
            moves = list(self._moves(stretch))
            if turn := self._turn(stretch[0]):
                yield turn
            metres = round(sum(self.route.lengths[at] for at in stretch))
            if not self._slope(stretch[0]) and (not moves or metres > FAR):
                distance = f"about {metres} metres" if metres > 2 else "a few steps"
                after = bool(moves) and moves[0].startswith(_LEAVE)
                moves.insert(after, f"{self._any('walk', 'go')} {self._any('forward', 'straight')} {distance}")
            yield from moves
        yield self._ending()

    def _stretches(self) -> list[list[int]]:
        """The viewpoints that are left between one turn and the next. Stairs make a stretch of their own."""
        stretches: list[list[int]] = []
        for at in range(self.facts.last):
            is_turn = abs(self.route.turns[at]) > (SLIGHT + SQUARE) / 2 and not self._is_mid_flight(at)
            if not stretches or is_turn or self._slope(at) != self._slope(at - 1):
                stretches.append([])
            stretches[-1].append(at)
        return stretches

    def _turn(self, at: int) -> str | None:
        angle = self.route.turns[at]
        if abs(angle) < SLIGHT:
            return None
        aim = self._aim(at) if self._often() else ""
        if abs(angle) > BACK:
            return f"turn around{aim}"
        if aim and not self.sides:
            return f"turn{aim}"
        verb = self._any("turn", "turn", "take a") if abs(angle) > SQUARE else self._any("bear", "turn slightly")
        return f"{verb} {hand(angle)}{aim}"

    def _aim(self, at: int) -> str:
        if thing := self._choose(self.facts.ahead(at)):
            return f" towards the {thing.name}"
        if not self.sides and self._slope(at):
            return " towards the stairs"
        return f" towards the {room}" if not self.sides and (room := self._entered(at)) else ""

    def _moves(self, stretch: Sequence[int]) -> Iterator[str]:
        if slope := self._slope(stretch[0]):
            yield f"{self._any('go', 'walk')} {'up' if slope > 0 else 'down'} the stairs"
            return
        rooms = self.facts.rooms
        if stretch[0] == 0 and rooms[0] and self._entered(0) and self._often():
            yield f"{self._any(*_LEAVE)} the {rooms[0]}"
        for room, group in groupby(stretch, lambda at: rooms[at] if not self._entered(at) else None):
            steps = list(group)
            if room and family(room) == "hallway" and (len(steps) > 1 or self._often()):
                yield f"{self._any('walk', 'go', 'continue')} {self._any('along', 'through')} the {room}"
            for at in steps:
                yield from self._step(at)

    def _step(self, at: int) -> Iterator[str]:
        if self._often() and (thing := self._choose(self.facts.passed(at))):
            side = f" on your {hand(thing.angle)}" if self.sides and self._often() else ""
            yield f"{self._any('walk past', 'pass')} the {thing.name}{side}"
        elif self._often() and (thing := self._choose(self.facts.ahead(at))):
            yield f"{self._any('walk', 'head')} towards the {thing.name}"
        if room := self._entered(at):
            yield f"{self._any('enter', 'go into', 'walk into')} the {room}"

    def _ending(self) -> str:
        stop, last, room = self._any("stop", "stop", "wait"), self.facts.last, self.facts.rooms[-1]
        if last and (slope := self._slope(last - 1)) and room:
            return f"{stop} at the {'top' if slope > 0 else 'bottom'} of the stairs"
        is_news = room and not (last and self._entered(last - 1))
        within = f" {'on' if family(room) == 'porch' else 'in'} the {room}" if room and is_news else ""
        clear = [t for t in self.facts.at_goal() if abs(t.angle) < SLIGHT or self._is_beside(t)]
        if clear and self.rng.random() < 0.9:
            thing = self.rng.choice(clear[:3])
            return f"{stop}{within * self._often()} with the {thing.name} {Seen('', 0, thing.angle).side}"
        if (furniture := self.facts.furniture(last)) and self._often():
            return f"{stop}{within or ' in the room'} with the {self.rng.choice(furniture)}"
        return f"{stop}{within or (' just inside' if room else ' there')}"

    def _is_beside(self, thing: Thing) -> bool:
        return self.sides and math.radians(45) < abs(thing.angle) < math.radians(135)

    def _entered(self, at: int) -> str | None:
        """The room that leaving a viewpoint leads into, unless the route was last known to be in one like it."""
        there, earlier = self.facts.rooms[at + 1], [room for room in self.facts.rooms[: at + 1] if room]
        is_new = there and (family(earlier[-1]) != family(there) if earlier else at > 0)
        return there if is_new else None

    def _slope(self, at: int) -> int:
        climb = self.route.climbs[at]
        return int(climb > STAIR_RISE) - int(climb < -STAIR_RISE)

    def _is_mid_flight(self, at: int) -> bool:
        return at > 0 and self._slope(at - 1) == self._slope(at) != 0

    def _choose(self, things: Sequence[Thing]) -> Thing | None:
        """One of the surest that has not been named yet."""
        if not (fresh := [thing for thing in things if thing.name not in self.named]):
            return None
        chosen = self.rng.choice(fresh[:2])
        self.named.add(chosen.name)
        return chosen

    def _any(self, *wordings: str) -> str:
        return self.rng.choice(wordings)

    def _often(self) -> bool:
        return self.rng.random() < self.detail
