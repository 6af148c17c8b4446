"""Correct instructions with the things that people really say, and routes as untidy as real scans."""

import random
import re
from collections.abc import Iterator, Sequence

import numpy as np

from navcore.scenes import Scene
from navmodels.language.grammar import Writer, joined
from navmodels.language.landmarks import SYNONYMS, TAKEN_FOR
from navmodels.language.phrases import COLOURS
from navmodels.language.surroundings import SLIGHT, SQUARE, Placed, Surroundings, hand
from navmodels.routes import Route

ADJECTIVES = (*COLOURS, "big", "small", "long", "wooden", "glass", "fancy", "old", "striped", "open", "double")
UNLABELLED = ("doorway", "window", "wall", "railing", "light switch", "vent", "opening", "ledge", "decoration")
JITTER = 0.3  # metres. A scan's viewpoints stray from the line that a writer thinks of, and so add turns of their own


def speak_naturally(route: Route, objects: Sequence[Placed], rng: random.Random) -> str:
    text = joined(_Talker(Surroundings(route, objects), rng, thorough=False).clauses(), rng)
    if rng.random() < 0.25:
        text = re.sub(r"[a-z]{5,}", lambda word: _mistyped(word[0], rng) if rng.random() < 0.06 else word[0], text)
    return re.sub(r"[.,]", "", text.lower()) if rng.random() < 0.06 else text


def jitter(scene: Scene, seed: int) -> Scene:
    noise = np.random.default_rng(seed).normal(0, JITTER, scene.positions.shape) * [1, 1, 0.03]
    return Scene(scene.name, scene.viewpoints, scene.positions + noise, scene.heights, scene.links, labels=scene.labels)


class _Talker(Writer):
    """Says all that the grammar does, and between its steps remarks on what is around."""

    def __init__(self, facts: Surroundings, rng: random.Random, thorough: bool) -> None:
        super().__init__(facts, rng, thorough)
        self.chatty, self.careless = rng.choice((0.0, 0.1, 0.2, 0.45)), rng.choice((0.0, 0.0, 0.25, 0.5))

    def step(self, at: int) -> Iterator[str]:
        if self.rng.random() < self.chatty and (remarks := list(self._remarks(at))):
            yield self.rng.choice(remarks)
        # People leave out the turn that they start with, and the turns that a staircase or a doorway forces.
        is_obvious = at == 0 or len(self.route.scene.links[self.route.steps[at]]) < 3
        clauses = list(super().step(at))
        if is_obvious and self.rng.random() < self.careless + 0.25 * (at == 0):
            clauses = [clause for clause in clauses if not re.match(r"turn|take a|veer|go (left|right)", clause)]
        yield from clauses
        onward = self.route.turns[at + 1]
        if abs(onward) > SLIGHT and self.rng.random() < 0.3 * self.chatty:  # a turn given early, and again in its place
            yield self._any(f"keep to the {hand(onward)}", f"bear {hand(onward)}", f"head {hand(onward)}")

    def _remarks(self, at: int) -> Iterator[str]:
        room, turn = self._the(self.rooms[at]), self.route.turns[at]
        yield self._any(f"you are in {room}", f"you should now be in {room}", f"once you are in {room}")
        verb = self._any("go past", "walk by", "go towards", "keep going until you reach")
        yield f"{verb} {self._the(self._any(*UNLABELLED))}"
        yield self._any("keep going", "take a few steps", "keep walking straight", "continue for a while")
        if seen := self._choose(self.facts.near(at, 8.0, self.route.arriving[at])):  # perhaps behind, or far beyond
            name = self._the(seen.name)
            yield self._any(f"you will see {name} {seen.side}", f"with {name} {seen.side}", f"there is {name}")
            yield f"do not {self._any('go to', 'stop at')} {name}"
        if beside := self._choose(self.facts.side_rooms(at)):
            name = self._the(beside.name)
            yield self._any(f"{name} will be {beside.side}", f"don't go into {name}", f"pass the door to {name}")
        if abs(turn) > SQUARE:
            yield f"do not turn {hand(-turn)}"

    def _the(self, name: str) -> str:
        """One place may get two names, of which one is not quite its label."""
        chance = self.rng.random()
        if chance < 0.06 and TAKEN_FOR.get(name):
            name = self.rng.choice(sorted(TAKEN_FOR[name]))
        elif chance < 0.14:
            name = self.rng.choice([name, *SYNONYMS.get(name, [])])
        words = super()._the(name)
        return words.replace("the ", f"the {self._any(*ADJECTIVES)} ", 1) if self.rng.random() < 0.12 else words


def _mistyped(word: str, rng: random.Random) -> str:
    at = rng.randrange(1, len(word) - 1)
    return word[:at] + rng.choice(("", word[at] * 2, word[at + 1] + word[at])) + word[at + 1 :]
