"""Writes correct instructions for a route, in many of the ways that people do."""

import random
from collections.abc import Iterable, Iterator, Sequence

from navmodels.language.landmarks import SYNONYMS, family
from navmodels.language.surroundings import BACK, SLIGHT, SQUARE, STAIR_RISE, Placed, Seen, Surroundings, hand
from navmodels.routes import Route

_WALK = ("walk", "walk", "go", "go", "head", "continue")
_STOP = ("stop", "stop", "wait", "stand")
_ORDINALS = ("first", "second", "third")
_CALLED_BY_FAMILY = ("dining table", "coffee table", "armchair", "bunk bed", "front door", "entryway", "family room")


def describe(route: Route, objects: Sequence[Placed], rng: random.Random, *, thorough: bool = False) -> str:
    """One of the many true things that could be said. Unless `thorough`, it may leave out turns, as people do."""
    return joined(Writer(Surroundings(route, objects), rng, thorough).clauses(), rng)


def joined(clauses: Iterable[str], rng: random.Random) -> str:
    sentences: list[list[str]] = []
    for clause in clauses:
        if sentences and rng.random() < (0.6, 0.25, 0.0)[len(sentences[-1]) - 1]:
            sentences[-1].append(rng.choice((" and ", " and ", ", then ", ", ")) + clause)
        else:
            sentences.append([clause.capitalize()])
    return " ".join("".join(sentence) + "." for sentence in sentences)


class Writer:
    def __init__(self, facts: Surroundings, rng: random.Random, thorough: bool) -> None:
        self.facts, self.route, self.rooms, self.rng = facts, facts.route, facts.rooms, rng
        self.thorough, self.detail = thorough, rng.uniform(1.0 if thorough else 0.45, 1.3)
        self.named: set[str] = set()

    def clauses(self) -> Iterator[str]:
        yield from self._opening()
        for at in range(self.facts.last):
            yield from self.step(at)
        yield self._ending()

    def step(self, at: int) -> Iterator[str]:
        """What is said on leaving a viewpoint."""
        turn, moves = self._turn(at), list(self._moves(at))
        if turn and moves and moves[0].startswith(_WALK) and self.rng.random() < 0.3:
            turn += " " + moves.pop(0).split(" ", 1)[1]  # "turn left into the kitchen"
        yield from filter(None, (turn, *moves))

    def _opening(self) -> Iterator[str]:
        if self._often(0.16) and (seen := self._choose(self.facts.near(0, 3.5, self.route.heading))):
            if abs(seen.angle) < SLIGHT:
                yield f"start facing {self._the(seen.name)}"
            else:
                yield self._any(f"start with {self._the(seen.name)} {seen.side}", f"start by {self._the(seen.name)}")
        elif self._often(0.12):
            yield f"{self._any('start in', *self._loosely('from'))} {self._the(self.rooms[0])}"

    def _turn(self, at: int) -> str | None:
        turns, angle = self.route.turns, self.route.turns[at]
        if abs(angle) > BACK or (at == 0 and abs(angle) > 2.1 and self.rng.random() < 0.5):
            return self._any(*["turn around"] * 8, f"turn {hand(angle)}", *self._loosely(""))
        if abs(angle) < SLIGHT:
            return (
                self._any("go straight", "walk straight", "walk forward") if self._often(0.12 if at else 0.35) else None
            )
        undone = any(0 <= other < self.facts.last and abs(angle + turns[other]) < SLIGHT for other in (at - 1, at + 1))
        if not self._often(1.0 if abs(angle) > SQUARE else 0.12 if undone else 0.45):
            return None
        verbs = ("turn", "turn", "turn", "take a", "go") if abs(angle) > SQUARE else ("veer", "turn slightly", "turn")
        turn = f"{self._any(*verbs)} {hand(angle)}"
        if at and self._often(0.15) and (seen := self._choose(self.facts.near(at, 2.2))):
            return f"{turn} {self._any('at', 'at', 'after', 'by', 'before', 'in front of')} {self._the(seen.name)}"
        if at and (place := self._place(at)) and self._often(0.45):
            return self._any(f"{turn} at {place}", f"at {place} {turn}", f"at {place.split(' of ')[0]}, {turn}")
        if at and self._often(0.1):
            return self._any(
                f"in {self._the(self.rooms[at])} {turn}",
                f"{turn} in {self._the(self.rooms[at])}",
                f"{turn} at the corner",
            )
        return turn

    def _moves(self, at: int) -> Iterator[str]:
        climbs, walk = self.route.climbs, self._any(*_WALK)
        here, there = self.rooms[at : at + 2]
        if abs(climbs[at]) > STAIR_RISE:
            if at == 0 or abs(climbs[at - 1]) <= STAIR_RISE:
                way, verb = ("up", "climb") if climbs[at] > 0 else ("down", "descend")
                flight = f"{walk} {way} the stairs"
                yield self._any(
                    *[flight] * 5,
                    f"{walk} {way}stairs",
                    f"{verb} the stairs",
                    f"take the stairs {way}",
                    f"{walk} to the stairs and go {way}",
                    f"{walk} to the {'bottom' if climbs[at] > 0 else 'top'} of the stairs and go {way}",
                )
            return
        if here == there or (at == 0 and self.rng.random() < 0.3):
            yield from self._crossing(at, walk)
        elif at and self.rooms[at - 1] != here != "stairs" and self._often(0.3):  # in and out in one step
            yield f"{self._any('cross', 'cross', f'{walk} across', f'{walk} through')} {self._the(here)}"
        if self._often(0.4 if here == there else 0.22):
            yield from self._by_landmark(at, walk)
        if here != there and "stairs" not in (here, there):
            yield from self._doorway(at, walk)

    def _crossing(self, at: int, walk: str) -> Iterator[str]:
        room = self.rooms[at]
        if room == "stairs" or (at and self.rooms[at - 1] == room and self.rng.random() < 0.85):
            return
        until = next((later for later in range(at, len(self.rooms)) if self.rooms[later] != room), None)
        aim = (
            f" {self._any('to', 'towards')} {self._the(self._any(self.rooms[until], self.rooms[until], 'door'))}"
            if until
            else ""
        )
        if room in ("hallway", "entryway") and self._often(0.75):
            way = self._any(*["down"] * 4, "along", "along", "through", "across")
            if self.facts.hallway_ended(until - 1 if until else self.facts.last) and self._often(0.3):
                yield self._any(f"{walk} to the end of {self._the(room)}", f"{walk} {way} {self._the(room)} to the end")
            else:
                yield f"{walk} {way} {self._the(room)}{aim * self._often(0.25)}"
        elif self._often(0.4 if until else 0.1):
            verb = self._any(f"{walk} through", f"{walk} through", f"{walk} across", "cross")
            yield f"{verb} {self._the(self._any(room, room, 'room'))}"
        elif aim and self._often(0.2):
            yield walk + aim

    def _by_landmark(self, at: int, walk: str) -> Iterator[str]:
        passed = self.facts.passed(at)
        if at and self.rng.random() < 0.25 and (room := self._choose(self.facts.side_rooms(at))):
            yield f"{walk} past {self._the(room.name)}{self._any('', '', f' {room.side}', ' door')}"
        elif self.rng.random() < 0.75 and (one := self._choose(passed)):
            side, name = f"on {self._any('your', 'the')} {hand(one.angle)}", self._the(one.name)
            verb = self._any(*[f"{walk} past"] * 6, "pass", "pass", f"{walk} by", f"{walk} along")
            if self.route.turns[at + 1] * one.angle > 0.6 and self.rng.random() < 0.4:
                verb = f"{walk} around"
            if not self.thorough and self.rng.random() < 0.2 and (other := self._choose(passed)):
                verb = f"{walk} between" if one.angle * other.angle < 0 and self.rng.random() < 0.5 else verb
                yield f"{verb} {name} and {self._the(other.name)}"
            else:
                rarer = (
                    f"keep {name} {side}",
                    f"{walk} with {name} {side}",
                    f"{walk} to the {hand(-one.angle)} of {name}",
                    *self._loosely(f"{verb} {name} on the wall", f"{self._any('pass', walk)} behind {name}"),
                )
                yield self._any(*[f"{verb} {name}"] * 10, *[f"{verb} {name} {side}"] * 5, *rarer)
        elif one := self._choose(self.facts.approached(at)):
            yield f"{walk} {self._any('towards', 'toward', 'to')} {self._the(one.name)}"
        elif at == 0 and (
            one := self._choose([s for s in self.facts.near(0, 3, self.route.leaving[0]) if abs(s.angle) > 2.2])
        ):
            yield f"{walk} away from {self._the(one.name)}"

    def _doorway(self, at: int, walk: str) -> Iterator[str]:
        here, there = self.rooms[at : at + 2]
        turn, door = self.route.turns[at], self._the(self._any("door", "door", "door", "archway"))
        side = f" on {self._any('your', 'the')} {hand(turn)}" if SQUARE < abs(turn) < BACK and self._often(0.25) else ""
        if side and here == "hallway" and (count := self.facts.doors_passed(at)) < len(_ORDINALS) and self._often(0.6):
            yield f"{self._any('take', 'enter', f'{walk} through')} the {_ORDINALS[count]} door{side}"
            return
        if self._often(0.1 if here == "hallway" else 0.85 if set(self.rooms[: at + 1]) == {here} else 0.25):
            leave = self._any("exit", "leave", f"{walk} out of") + f" {self._the(self._any(*[here] * 4, 'room'))}"
            onward = f" into {self._the(there)}", f" through {door}{side}"
            yield self._any(
                *[leave] * 7, *(leave + rest for rest in onward), f"{walk} out{self._any(*onward, f' {door}')}"
            )
        elif self._often(0.22):
            beyond = self._any("", "", f" into {self._the(there)}", f" to {self._the(there)}")
            yield f"{walk} through {door}{side}{beyond}"
            return
        if self._often(0.3 if there == "hallway" else 0.75):
            enter = self._any("enter", f"{walk} into", f"{walk} into")
            if self.rng.random() < 0.12 and (seen := self._choose(self.facts.near(at + 1, 4))):
                yield f"{enter} {self._the(self._any(there, 'room'))} with {self._the(seen.name)}"
            else:
                ahead = " ahead" if abs(turn) < SLIGHT and self._often(0.1) else ""
                end = " at the end" if self.facts.hallway_ended(at) and self._often(0.2) else ""
                yield f"{enter} {self._the(self._any(*[there] * 12, 'room'))}{side or ahead or end}"

    def _ending(self) -> str:
        rng, stop, last, room = self.rng, self._any(*_STOP), self.facts.last, self._the(self.rooms[-1])
        if (place := self._place(last)) and rng.random() < 0.5:
            return f"{stop} at {place}"
        if rng.random() < 0.72 and (seen := self._choose(self.facts.near(last, 2.8, self.route.arriving[-1]))):
            name = self._the(seen.name)
            if other := rng.random() < 0.1 and self._choose(self.facts.near(last, 2.8)):
                relation, link = rng.choice((("between", "and"), ("by", "and"), ("by", "next to")))
                return f"{stop} {relation} {name} {link} {self._the(other.name)}"
            rarer = f"in {room} by {name}", f"by {name} in {room}", f"with {name} {seen.side}", f"when you reach {name}"
            loose = self._loosely(f"at the {self._any('end', 'foot')} of {name}", f"behind {name}")
            by = f"{self._any('by', 'next to', 'near', 'beside', 'at')} {name}"
            facing = [f"in front of {name}"] * (6 if abs(seen.angle) < SQUARE else 2)
            return f"{stop} {self._any(*[by] * 11, *facing, *rarer, self._any(*loose, f'by {name} {seen.side}'))}"
        if rng.random() < 0.4 and (beside := self._choose(self.facts.side_rooms(last))):
            name = self._the(beside.name)
            places = f"outside {name}", f"at the door to {name}", f"by {name} door", f"in front of {name}"
            return f"{stop} {self._any(*places)}"
        if last and self.rooms[-1] != self.rooms[-2] and "stairs" not in self.rooms[-2:] and rng.random() < 0.5:
            doorways = (
                "in the doorway",
                "at the door",
                f"in the doorway of {room}",
                f"just inside {room}",
                "just inside",
            )
            return f"{stop} {self._any(*doorways, *self._loosely(f'just outside {self._the(self.rooms[-2])}'))}"
        within = f"{'on' if self.rooms[-1] == 'stairs' else 'in'} {room}"
        return f"{stop} {self._any(*[within] * 5, *self._loosely('there', 'there'), f'in the middle of {room}')}"

    def _place(self, at: int) -> str | None:
        if end := self.facts.flight_ended(at):
            return self._any(*[f"the {end} of the stairs"] * 3, "the landing" if end == "top" else "the bottom")
        return f"the end of {self._the('hallway')}" if self.facts.hallway_ended(at) else None

    def _choose(self, seen: Sequence[Seen]) -> Seen | None:
        """Something near that has not been named yet."""
        if not (fresh := [one for one in seen if one.name not in self.named]):
            return None
        chosen = self.rng.choices(fresh, [1 / (0.5 + one.distance) for one in fresh])[0]
        self.named.add(chosen.name)
        return chosen

    def _the(self, name: str) -> str:
        name = family(name) if name in _CALLED_BY_FAMILY and self.rng.random() < 0.3 else name
        return f"the {self._any(*[name] * 8, *SYNONYMS.get(name, [])[:2])}"

    def _loosely(self, *wordings: str) -> tuple[str, ...]:
        """Wordings that people use, but that are vague or do not suit every landmark."""
        return () if self.thorough else wordings

    def _any(self, *wordings: str) -> str:
        return self.rng.choice(wordings)

    def _often(self, chance: float) -> bool:
        return self.rng.random() < chance * self.detail
