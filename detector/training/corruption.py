"""Plants hallucinations in correct instructions, so that training needs no labels."""

import random
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from detector.training.edits import Corrupted, Edit
from navcore.spans import DELETE
from navmodels.language.actions import Action, find_actions
from navmodels.language.directions import group_of, opposite
from navmodels.language.landmarks import LANDMARKS, ROOMS, VAGUE, family
from navmodels.language.phrases import Phrase
from navmodels.language.rewriting import reword, rivals

# Directions so close to each other that a swap would seldom be an error.
ALIKE = (
    {"move:through", "move:across", "move:along", "move:between", "move:around"},
    {"move:into", "move:to", "move:through"},
    {"move:out", "move:through", "move:away"},
    {"move:past", "move:along", "move:around", "move:between"},
    {"stop:by", "stop:at", "stop:front", "stop:behind", "stop:between", "stop:outside"},
    {"stop:in", "stop:at", "stop:on"},
    {"near:by", "near:front", "near:behind", "near:between", "near:outside"},
)
MAX_CLAUSE_WORDS = 9


TURNS = ("turn left", "turn right")
# How often each kind of error is tried. Speakers add surplus clauses more often than they pick a wrong word.
MIXTURE = {
    "direction": 3.0,
    "room": 1.4,
    "object": 1.8,
    "sentence": 1.2,
    "loop": 0.8,
    "echo": 1.2,
    "turn": 0.7,
    "overrun": 0.5,
    "overshoot": 0.3,
}


class _Source(NamedTuple):
    text: str
    actions: Sequence[Action]
    clauses: list[tuple[int, int]]
    present: Container[str]
    rng: random.Random

    def clause(self, number: int) -> str:
        start, end = self.clauses[number]
        return self.text[start].lower() + self.text[start + 1 : end]

    def somewhere(self, first: int = 0) -> int:
        """A clause to insert before. A speaker is likelier to be lost late than early."""
        numbers = range(first, len(self.clauses))
        return self.rng.choices(numbers, [1 + 2 * number / len(self.clauses) for number in numbers])[0]

    def swap(self, phrase: Phrase, meaning: str, *, has_landmark: bool = True) -> list[Edit]:
        text = reword(self.text, phrase, meaning, has_landmark=has_landmark)
        return [Edit(phrase.start, phrase.end, text, len(text), self.text[phrase.start : phrase.end])] if text else []

    def insert(self, before: int, clauses: list[str]) -> list[Edit]:
        at = self.clauses[before][0]
        text = ". ".join(" and ".join(clauses[first : first + 2]) for first in range(0, len(clauses), 2))
        if self.text[at].isupper():
            text = text[0].upper() + text[1:]
        opens_sentence = self.text[:at].rstrip()[-1:] in ("", ".", "!", "?")
        joint = self.rng.choice((". ", ". ", " and ") if opens_sentence else (". ", ". ", " and ", ", "))
        return [Edit(at, at, text + (". " if self.text[at].isupper() else joint), len(text), DELETE)]


class Corrupter:
    """Errors are drawn from the corpus itself, so that they read as well as the truth and only the route tells."""

    def __init__(self, instructions: Iterable[str]) -> None:
        self._clauses = list(TURNS)
        self._landmarks: dict[str, list[str]] = defaultdict(list)  # by the direction that they follow
        self._directions: dict[tuple[str, str], list[str]] = defaultdict(list)  # by group and landmark
        for text in instructions:
            actions = find_actions(text)
            for start, end in _clauses(actions)[:-1]:
                clause = text[start].lower() + text[start + 1 : end]
                if 1 < len(clause.split()) <= MAX_CLAUSE_WORDS and not re.match("stop|wait|stand", clause):
                    self._clauses.append(clause)
            for action in actions:
                direction, landmark = action.meaning
                self._directions[group_of(direction), landmark].append(direction)
                if action.landmark and landmark in LANDMARKS and landmark not in VAGUE:
                    self._landmarks[direction].append(landmark)

    def corrupt(
        self, instruction: str, actions: Sequence[Action], present: Container[str], rng: random.Random, errors: int = 1
    ) -> Corrupted:
        """Plant up to `errors`. `present` holds the landmarks along the route, which would not be false to name."""
        source = _Source(instruction, actions, _clauses(actions), present, rng)
        edits: list[Edit] = []
        for kind in rng.choices(list(MIXTURE), list(MIXTURE.values()), k=6 * errors if actions else 0):
            made = getattr(self, f"_{kind}")(source) if errors else []
            if made and not any(edit.touches(other) for edit in made for other in edits):
                edits += [edit._replace(kind=kind) for edit in made]
                errors -= 1
        return Corrupted.of(instruction, edits)

    def _direction(self, source: _Source) -> list[Edit]:
        if not (actions := [action for action in source.actions if rivals(action.meaning[0])]):
            return []
        action = source.rng.choices(actions, [2 if group_of(a.meaning[0]) == "turn" else 1 for a in actions])[0]
        old, landmark = action.meaning
        group, _, meaning = old.partition(":")
        if opposite(old) != old and source.rng.random() < (0.75 if meaning in ("left", "right") else 0.4):
            new = opposite(old)
        else:
            heard = self._directions.get((group, landmark), [old])
            new = next((other for other in source.rng.choices(heard, k=8) if other != old), old)
        if not action.direction or new not in rivals(old) or any({old, new} <= alike for alike in ALIKE):
            return []
        return source.swap(action.direction, new, has_landmark=bool(landmark))

    def _room(self, source: _Source) -> list[Edit]:
        return self._landmark(source, "room")

    def _object(self, source: _Source) -> list[Edit]:
        return self._landmark(source, "object")

    def _landmark(self, source: _Source, kind: str) -> list[Edit]:
        """Speakers are consistent in their mistakes, so every mention of the landmark usually changes."""
        named = [(a.meaning[0], a.landmark) for a in source.actions if a.landmark and a.landmark.kind == kind]
        if not named:
            return []
        direction, chosen = source.rng.choice(named)
        said, any_kind = {family(action.meaning[1]) for action in source.actions}, source.rng.random() < 0.25
        heard = self._landmarks.get(direction)
        for name in source.rng.choices(heard, k=10) if heard else ():
            if (
                family(name) not in said
                and name not in source.present
                and (any_kind or (name in ROOMS) == (kind == "room"))
            ):
                mentions = (
                    [p for _, p in named if p.meaning == chosen.meaning] if source.rng.random() < 0.7 else [chosen]
                )
                return [edit for phrase in mentions for edit in source.swap(phrase, name)]
        return []

    def _sentence(self, source: _Source) -> list[Edit]:
        return source.insert(source.somewhere(), source.rng.choices(self._clauses, k=source.rng.choice((1, 1, 2))))

    def _turn(self, source: _Source) -> list[Edit]:
        return source.insert(source.somewhere(), [source.rng.choice(TURNS)])

    def _loop(self, source: _Source) -> list[Edit]:
        """A speaker that has lost its place says its last clauses again, once or twice."""
        if len(source.clauses) < 2:
            return []
        before = source.somewhere(1)
        clauses = [source.clause(number) for number in range(max(0, before - source.rng.choice((1, 2, 2))), before)]
        return source.insert(before, clauses * source.rng.choice((1, 1, 1, 2)))

    def _echo(self, source: _Source) -> list[Edit]:
        """Or it comes back to a landmark that it has dealt with, often by way of a turn."""
        earlier = [
            action.clause for action in source.actions if action.landmark and action.clause + 1 < len(source.clauses)
        ]
        if not earlier:
            return []
        number, turn = source.rng.choice(earlier), source.rng.choice(TURNS)
        clause = source.clause(number)
        return source.insert(
            source.somewhere(number + 1), source.rng.choice(([clause], [clause], [turn, clause], [clause, turn]))
        )

    def _overrun(self, source: _Source) -> list[Edit]:
        """A speaker that misses the goal goes on to describe a longer route."""
        clauses = [source.rng.choice(self._clauses), source.rng.choice(TURNS)]
        return source.insert(len(source.clauses) - 1, clauses[:: source.rng.choice((1, 1, -1))])

    def _overshoot(self, source: _Source) -> list[Edit]:
        """It walks past the very thing at which it then stops. The landmark is right and the direction wrong."""
        last = len(source.clauses) - 1
        goal = next((a.landmark for a in source.actions if a.clause == last and a.landmark), None)
        if not goal or goal.meaning in VAGUE or not source.clause(last).startswith(("stop", "wait", "stand")):
            return []
        (edit,) = source.insert(last, [f"walk past the {source.text[goal.start : goal.end]}"])
        return [edit._replace(wrong=len("walk past"), correction=edit.text[0] + "alk towards")]


def _clauses(actions: Sequence[Action]) -> list[tuple[int, int]]:
    grouped = ([p for action in group for p in action.phrases] for _, group in groupby(actions, lambda a: a.clause))
    return [(min(p.start for p in phrases), max(p.end for p in phrases)) for phrases in grouped]
