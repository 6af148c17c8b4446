"""Plants hallucinations in correct instructions, so that training needs no labels."""

import random
import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from detector.language.actions import Action, find_actions
from detector.language.directions import group_of
from detector.language.landmarks import LANDMARKS, VAGUE, family
from detector.language.phrases import Phrase
from detector.language.rewriting import reword, rivals
from navcore.spans import DELETE, Span

OPPOSITES = {"left": "right", "up": "down", "into": "out", "top": "bottom"}
OPPOSITES |= {second: first for first, second in OPPOSITES.items()}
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


class Edit(NamedTuple):
    start: int
    end: int
    text: str
    kind: str
    inserted: bool = False


class Corrupted(NamedTuple):
    instruction: str
    errors: tuple[Span, ...]  # each suggests the words that it replaced, or deletion
    kinds: tuple[str, ...]  # of each error
    edits: tuple[Edit, ...]


class _Source(NamedTuple):
    text: str
    actions: Sequence[Action]
    clauses: list[tuple[int, int]]
    present: Container[str]
    rng: random.Random


class Corrupter:
    """Errors are drawn from the corpus itself, so that they read as well as the truth and only the route tells."""

    def __init__(self, instructions: Iterable[str]) -> None:
        self._clauses: list[str] = []
        self._endings: list[str] = []
        self._landmarks: dict[tuple[str, str], list[str]] = defaultdict(list)  # by direction and kind
        self._directions: dict[tuple[str, str], list[str]] = defaultdict(list)  # by group and landmark
        for text in instructions:
            actions = find_actions(text)
            clauses = [text[start].lower() + text[start + 1 : end] for start, end in _clauses(actions)]
            short = [clause for clause in clauses[:-1] if 1 < len(clause.split()) <= MAX_CLAUSE_WORDS]
            self._clauses += [clause for clause in short if not re.match("stop|wait|stand", clause)]
            self._endings += clauses[-1:]
            for action in actions:
                direction, landmark = action.meaning
                self._directions[group_of(direction), landmark].append(direction)
                if action.landmark and landmark in LANDMARKS and landmark not in VAGUE:
                    self._landmarks[direction, action.landmark.kind].append(landmark)
        self._makers: dict[Callable[[_Source], Edit | None], float] = {
            self._direction: 3.0,
            self._room: 1.5,
            self._object: 2.0,
            self._sentence: 1.2,
            self._loop: 1.2,
            self._turn: 0.5,
            self._overrun: 0.6,
        }

    def corrupt(
        self, instruction: str, actions: Sequence[Action], present: Container[str], rng: random.Random, errors: int = 1
    ) -> Corrupted:
        """Up to `errors` edits. `present` holds the landmarks along the route, which would not be false to name."""
        source = _Source(instruction, actions, _clauses(actions), present, rng)
        edits: list[Edit] = []
        for make in rng.choices(list(self._makers), list(self._makers.values()), k=6 * errors if actions else 0):
            edit = make(source)
            if edit and all(edit.end < other.start or other.end < edit.start for other in edits):
                edits.append(edit)
            if len(edits) == errors:
                break
        return _applied(instruction, sorted(edits))

    def _direction(self, source: _Source) -> Edit | None:
        actions = [action for action in source.actions if rivals(action.meaning[0])]
        if not actions:
            return None
        action = source.rng.choices(actions, [2 if group_of(a.meaning[0]) == "turn" else 1 for a in actions])[0]
        old, landmark = action.meaning
        group, _, meaning = old.partition(":")
        if meaning in OPPOSITES and source.rng.random() < (0.75 if meaning in ("left", "right") else 0.4):
            new = f"{group}:{OPPOSITES[meaning]}"
        else:
            heard = self._directions.get((group, landmark), [old])
            new = next((other for other in source.rng.choices(heard, k=8) if other != old), old)
        if not action.direction or new not in rivals(old) or any({old, new} <= alike for alike in ALIKE):
            return None
        return _swap(source, action.direction, new, "direction", has_landmark=bool(landmark))

    def _room(self, source: _Source) -> Edit | None:
        return self._landmark(source, "room")

    def _object(self, source: _Source) -> Edit | None:
        return self._landmark(source, "object")

    def _landmark(self, source: _Source, kind: str) -> Edit | None:
        named = [(a.meaning[0], a.landmark) for a in source.actions if a.landmark and a.landmark.kind == kind]
        if not named:
            return None
        direction, phrase = source.rng.choice(named)
        if source.rng.random() < 0.1:
            kind = "room" if kind == "object" else "object"
        said = {family(action.meaning[1]) for action in source.actions}
        heard = self._landmarks.get((direction, kind))
        for name in source.rng.choices(heard, k=6) if heard else ():
            if family(name) not in said and name not in source.present:
                return _swap(source, phrase, name, phrase.kind)
        return None

    def _sentence(self, source: _Source) -> Edit | None:
        if not self._clauses:
            return None
        clauses = source.rng.choices(self._clauses, k=source.rng.choice((1, 1, 2)))
        return _insertion(source, source.rng.randrange(len(source.clauses)), clauses, "sentence")

    def _loop(self, source: _Source) -> Edit | None:
        """A speaker that has lost its place says its last clauses again, once or several times."""
        if len(source.clauses) < 2:
            return None
        before = source.rng.randrange(1, len(source.clauses))
        looped = source.clauses[max(0, before - source.rng.choice((1, 2, 2))) : before]
        clauses = [source.text[start].lower() + source.text[start + 1 : end] for start, end in looped]
        if self._clauses and len(clauses) == 2 and source.rng.random() < 0.4:
            clauses[source.rng.randrange(2)] = source.rng.choice(self._clauses)
        return _insertion(source, before, clauses * source.rng.choice((1, 1, 1, 2)), "loop")

    def _turn(self, source: _Source) -> Edit | None:
        turn = source.rng.choice(("turn left", "turn right"))
        return _insertion(source, source.rng.randrange(len(source.clauses)), [turn], "turn")

    def _overrun(self, source: _Source) -> Edit | None:
        """A speaker that misses the goal goes on to describe a longer route."""
        if not self._clauses:
            return None
        clauses = [source.rng.choice(self._clauses), source.rng.choice(("turn left", "turn right"))]
        return _insertion(source, len(source.clauses) - 1, clauses[:: source.rng.choice((1, 1, -1))], "overrun")


def _clauses(actions: Sequence[Action]) -> list[tuple[int, int]]:
    grouped = ([p for action in group for p in action.phrases] for _, group in groupby(actions, lambda a: a.clause))
    return [(min(p.start for p in phrases), max(p.end for p in phrases)) for phrases in grouped]


def _swap(source: _Source, phrase: Phrase, meaning: str, kind: str, *, has_landmark: bool = True) -> Edit | None:
    text = reword(source.text, phrase, meaning, has_landmark=has_landmark)
    return Edit(phrase.start, phrase.end, text, kind) if text else None


def _insertion(source: _Source, before: int, clauses: list[str], kind: str) -> Edit:
    at = source.clauses[before][0]
    text = " and ".join(clauses) if len(clauses) < 3 else ". ".join(map(" and ".join, (clauses[:2], clauses[2:])))
    if source.text[:at].rstrip()[-1:] in ("", ".", "!", "?"):
        return Edit(at, at, (text[0].upper() + text[1:] if source.text[at].isupper() else text) + ". ", kind, True)
    return Edit(at, at, text + source.rng.choice((". ", ". ", " and ", ", ")), kind, True)


def _applied(instruction: str, edits: list[Edit]) -> Corrupted:
    text, read, errors = "", 0, []
    for edit in edits:
        text += instruction[read : edit.start]
        length = len(edit.text.removesuffix(" and ").rstrip("., "))
        correction = DELETE if edit.inserted else instruction[edit.start : edit.end]
        errors.append(Span(len(text), len(text) + length, (correction,)))
        text, read = text + edit.text, edit.end
    return Corrupted(text + instruction[read:], tuple(errors), tuple(edit.kind for edit in edits), tuple(edits))
