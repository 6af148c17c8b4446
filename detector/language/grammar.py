"""Writes correct instructions for a route through a scene whose rooms and objects are known."""

import math
import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from detector.language.landmarks import SYNONYMS, family
from detector.routes import Route
from navcore.geometry import bearing, wrap
from navcore.scenes import Labels

STAIR_RISE = 0.3
SLIGHT, SQUARE, BACK = math.radians(28), math.radians(55), math.radians(145)
_WALK = ("walk", "walk", "go", "go", "head", "continue")
_STOP = ("stop", "stop", "wait", "stand")


class Placed(NamedTuple):
    name: str
    room: str
    position: Sequence[float]


class Seen(NamedTuple):
    name: str
    room: str
    distance: float
    angle: float  # from the way that the walker faces, positive to the right

    @property
    def side(self) -> str:
        if abs(self.angle) < math.radians(30):
            return "in front of you"
        return "behind you" if abs(self.angle) > math.radians(145) else f"on your {_hand(self.angle)}"


def describe(route: Route, objects: Sequence[Placed], rng: random.Random) -> str:
    """One of the many true things that could be said. Rooms, and what is in sight, come from the scene's labels."""
    return _Writer(route, objects, rng).instruction()


class _Writer:
    def __init__(self, route: Route, objects: Sequence[Placed], rng: random.Random) -> None:
        self.route, self.objects, self.rng = route, objects, rng
        self.labels = [route.scene.labels.get(viewpoint, Labels()) for viewpoint in route.viewpoints]
        self.rooms = [labels.room or "room" for labels in self.labels]
        self.last = len(self.rooms) - 1
        self.detail = rng.uniform(0.45, 1.3)  # some speakers are terse and some thorough
        self.named: set[str] = set()

    def instruction(self) -> str:
        clauses = list(self._opening())
        for at in range(self.last):
            clauses += self._leaving(at)
        clauses += self._ending()
        sentences: list[list[str]] = []
        for clause in clauses:
            if sentences and self.rng.random() < (0.6, 0.25, 0.0)[len(sentences[-1]) - 1]:
                sentences[-1].append(self.rng.choice((" and ", " and ", ", then ", ", ")) + clause)
            else:
                sentences.append([clause.capitalize()])
        return " ".join("".join(sentence) + "." for sentence in sentences)

    def _opening(self) -> Iterator[str]:
        if self._often(0.14) and (seen := self._choose(self._seen(0, self.route.heading, 3.5))):
            facing = f"start facing {self._the(seen.name)}"
            yield facing if seen.side == "in front of you" else f"start with {self._the(seen.name)} {seen.side}"
        elif self._often(0.1):
            yield f"{self.rng.choice(('start in', 'from'))} {self._the(self.rooms[0])}"

    def _leaving(self, at: int) -> Iterator[str]:
        turn, moves = self._turn(at), list(self._moves(at))
        if turn and moves and self.rng.random() < 0.3 and moves[0].startswith(_WALK):
            joined = moves.pop(0).split(" ", 1)[1]  # "turn left into the kitchen"
            yield f"{turn} {joined}"
        elif turn:
            yield turn
        yield from moves

    def _turn(self, at: int) -> str | None:
        turns, rng = self.route.turns, self.rng
        angle = turns[at]
        if abs(angle) > BACK or (at == 0 and abs(angle) > math.radians(120) and rng.random() < 0.5):
            return "turn around" if rng.random() < 0.85 else None
        if abs(angle) < SLIGHT:
            return (
                rng.choice(("go straight", "walk straight", "walk forward"))
                if self._often(0.3 if at == 0 else 0.1)
                else None
            )
        undone = any(0 <= other < self.last and abs(angle + turns[other]) < SLIGHT for other in (at - 1, at + 1))
        if not self._often(1.0 if abs(angle) > SQUARE else 0.12 if undone else 0.45):
            return None
        verb = rng.choice(
            ("turn", "turn", "turn", "take a", "go") if abs(angle) > SQUARE else ("veer", "turn slightly", "turn")
        )
        turn = f"{verb} {_hand(angle)}"
        if at and self._often(0.15) and (seen := self._choose(self._seen(at, 0, 2.2))):
            return f"{turn} {rng.choice(('at', 'at', 'after', 'by'))} {self._the(seen.name)}"
        if at and (place := self._place(at)) and self._often(0.35):
            return rng.choice((f"{turn} {place}", f"{place} {turn}"))
        if at and self._often(0.06):
            return f"{rng.choice(('in', 'once you reach'))} {self._the(self.rooms[at])} {turn}"
        return turn

    def _moves(self, at: int) -> Iterator[str]:
        climbs, rng, walk = self.route.climbs, self.rng, self.rng.choice(_WALK)
        here, there = self.rooms[at : at + 2]
        if abs(climbs[at]) > STAIR_RISE:
            if at == 0 or abs(climbs[at - 1]) <= STAIR_RISE:
                way, verb = ("up", "climb") if climbs[at] > 0 else ("down", "descend")
                yield rng.choice((f"{walk} {way} the stairs",) * 4 + (f"{walk} {way}stairs", f"{verb} the stairs"))
            return
        if here == there or (at == 0 and rng.random() < 0.3):
            yield from self._crossing(at)
        if self._often(0.4 if here == there else 0.2):
            yield from self._by_object(at)
        if here != there:
            yield from self._doorway(at)

    def _crossing(self, at: int) -> Iterator[str]:
        room, rng, walk = self.rooms[at], self.rng, self.rng.choice(_WALK)
        if room == "stairs" or (at and self.rooms[at - 1] == room and rng.random() < 0.85):
            return
        ahead = next((later for later in self.rooms[at:] if later != room), None)
        if room == "hallway" and self._often(0.75):
            way = rng.choice(("down",) * 5 + ("along", "through", "across" if self.route.lengths[at] < 2 else "down"))
            aim = f" {rng.choice(('to', 'towards'))} {self._the(ahead)}" if ahead and self._often(0.25) else ""
            yield f"{walk} {way} {self._the(room)}{aim}"
        elif ahead and self._often(0.4):
            yield rng.choice((f"{walk} through", f"{walk} through", f"{walk} across", "cross")) + f" {self._the(room)}"
        elif ahead and self._often(0.15):
            yield f"{walk} {rng.choice(('to', 'towards'))} {self._the(rng.choice((ahead, 'door')))}"

    def _by_object(self, at: int) -> Iterator[str]:
        rng, walk, length = self.rng, self.rng.choice(_WALK), self.route.lengths[at]
        seen = self._seen(at, self.route.leaving[at], 6.0)
        passed = [
            one
            for one in seen
            if -0.3 < one.distance * math.cos(one.angle) < length + 0.3 * (at + 1 < self.last)
            and 0.3 < abs(one.distance * math.sin(one.angle)) < 2.4
        ]
        if rng.random() < 0.75 and (one := self._choose(passed)):
            side, name = f"on {rng.choice(('your', 'the'))} {_hand(one.angle)}", self._the(one.name)
            verb = rng.choice((f"{walk} past",) * 6 + ("pass", "pass", f"{walk} by", f"{walk} along"))
            if self.route.turns[at + 1] * one.angle > 0.8 and rng.random() < 0.4:
                verb = f"{walk} around"
            if rng.random() < 0.15 and (other := self._choose(passed)):
                between = one.angle * other.angle < 0 and rng.random() < 0.5
                yield f"{f'{walk} between' if between else verb} {name} and {self._the(other.name)}"
            else:
                yield rng.choice((f"{verb} {name}",) * 6 + (f"{verb} {name} {side}",) * 3 + (f"keep {name} {side}",))
        elif one := self._choose([one for one in seen if abs(one.angle) < SLIGHT and one.distance > length - 0.3]):
            yield f"{walk} {rng.choice(('towards', 'toward', 'to'))} {self._the(one.name)}"

    def _doorway(self, at: int) -> Iterator[str]:
        rng, walk = self.rng, self.rng.choice(_WALK)
        here, there = self.rooms[at : at + 2]
        if "stairs" in (here, there):
            return
        turn = self.route.turns[at]
        side = (
            f" on {rng.choice(('your', 'the'))} {_hand(turn)}" if SQUARE < abs(turn) < BACK and self._often(0.2) else ""
        )
        first = all(room == here for room in self.rooms[:at])
        if self._often(0.1 if here == "hallway" else 0.85 if first else 0.25):
            leave = rng.choice(("exit", "leave", f"{walk} out of", f"{walk} out of"))
            leave += f" {self._the(here if rng.random() < 0.8 else 'room')}"
            yield leave + rng.choice(("",) * 5 + (f" into {self._the(there)}", f" through {self._the('door')}{side}"))
        elif self._often(0.2):
            yield f"{walk} through {self._the('door')}{side}" + (
                f" into {self._the(there)}" if rng.random() < 0.4 else ""
            )
            return
        if self._often(0.3 if there == "hallway" else 0.75):
            enter = rng.choice(("enter", f"{walk} into", f"{walk} into"))
            if rng.random() < 0.12 and (seen := self._choose(self._seen(at + 1, 0, 4))):
                yield f"{enter} {self._the(rng.choice((there, 'room')))} with {self._the(seen.name)}"
            else:
                yield f"{enter} {self._the(there if rng.random() < 0.93 else 'room')}{side}"

    def _ending(self) -> Iterator[str]:
        rng, stop, room = self.rng, self.rng.choice(_STOP), self.rooms[-1]
        if (place := self._place(self.last)) and rng.random() < 0.6:
            yield f"{stop} {place}"
        elif rng.random() < 0.75 and (seen := self._choose(self._seen(self.last, self.route.arriving[-1], 2.8))):
            name, ahead = self._the(seen.name), abs(seen.angle) < SQUARE
            endings = [f"{rng.choice(('by', 'next to', 'near', 'beside', 'at'))} {name}"] * 7
            endings += [f"in front of {name}"] * (4 if ahead else 1) + [f"in {self._the(room)} by {name}"]
            endings += [f"with {name} {seen.side}", f"when you reach {name}"]
            if other := rng.random() < 0.06 and self._choose(self._seen(self.last, 0, 2.8)):
                endings = [f"between {name} and {self._the(other.name)}", f"by {name} and {self._the(other.name)}"]
            yield f"{stop} {rng.choice(endings)}"
        elif self.last and room != self.rooms[-2] and "stairs" not in self.rooms[-2:] and rng.random() < 0.5:
            places = (f"in {self._the('door')}", f"at {self._the('door')}", f"just inside {self._the(room)}")
            yield f"{stop} {rng.choice((*places, f'just outside {self._the(self.rooms[-2])}'))}"
        else:
            yield (
                f"{stop} {'on' if room == 'stairs' else 'in'} {self._the(room)}"
                if rng.random() < 0.85
                else f"{stop} there"
            )

    def _place(self, at: int) -> str | None:
        """Where a flight of stairs or a long hallway has just ended."""
        climbs = self.route.climbs
        if (
            at
            and abs(climbs[at - 1]) > STAIR_RISE >= abs(climbs[at])
            and (self.rooms[at] != "stairs" or at < self.last)
        ):
            return f"at the {'top' if climbs[at - 1] > 0 else 'bottom'} of the stairs"
        onward = self.route.scene.positions[list(self.route.scene.links[self.route.steps[at]])]
        blocked = all(
            abs(wrap(bearing(self.route.positions[at], way)[0] - self.route.arriving[at])) > SQUARE for way in onward
        )
        return (
            f"at the end of {self._the('hallway')}"
            if at > 1 and blocked and set(self.rooms[at - 2 : at + 1]) == {"hallway"}
            else None
        )

    def _seen(self, at: int, facing: float, reach: float) -> list[Seen]:
        origin, seen = self.route.positions[at], []
        for placed in self.objects:
            if placed.name in self.labels[at].objects and placed.room in (*self.rooms[at : at + 2], "stairs"):
                x, y, z = np.subtract(placed.position, origin).tolist()
                if math.hypot(x, y) < reach and abs(z) < 1.7:
                    seen.append(Seen(placed.name, placed.room, math.hypot(x, y), wrap(math.atan2(x, y) - facing)))
        return seen

    def _choose(self, seen: Sequence[Seen]) -> Seen | None:
        """Something near that has not been named yet."""
        if not (fresh := [one for one in seen if one.name not in self.named]):
            return None
        chosen = self.rng.choices(fresh, [1 / (0.5 + one.distance) for one in fresh])[0]
        self.named.add(chosen.name)
        return chosen

    def _the(self, name: str) -> str:
        if (
            name in ("dining table", "coffee table", "armchair", "bunk bed", "front door", "entryway")
            and self.rng.random() < 0.3
        ):
            name = family(name)
        return f"the {self.rng.choice([name] * 6 + SYNONYMS.get(name, [])[:2])}"

    def _often(self, chance: float) -> bool:
        return self.rng.random() < chance * self.detail


def _hand(angle: float) -> str:
    return "right" if angle > 0 else "left"
