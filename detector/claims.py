"""Reads an instruction as claims: the things that it says of the route, which the route can bear out or refute."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from navmodels.language.actions import Action
from navmodels.language.landmarks import VAGUE
from navmodels.language.phrases import COLOURS, DETERMINERS, FUNCTION_WORDS, Phrase, lowered

# A step is any other direction, such as "walk past". It can be surplus, but nothing contradicts it.
Kind = Literal["turn", "climb", "room", "object", "colour", "side", "step"]

MOST_MODIFIERS = 4
# After these, a room is one that the route is in. After others, such as "past", it need only be near.
_INSIDE = ("move:into", "move:out", "move:through", "move:across", "move:down", "move:along", "stop:in", "cue:in")
_BARE_TURN = re.compile(r"(?:^|[.,;!?]|\b(?:then|and|hard|sharp|slight|slightly|immediate|immediately)\b) *$")
_NAMES_A_SIDE = re.compile(r"[- ](?:hand|side|most|one|of|and right|or right|and left|or left)\b")
_DESCRIBES = re.compile(r"\b(?:stairs?|staircase|stairway|steps|that|which|leading|leads?) (?:\w+ )?$")
_STOREYS = re.compile(r" (?:a|one|two|three|another) (?:floor|level|flight|store?y)")
_WORD_BEFORE = re.compile(r"([^\W_]+(?:['’-][^\W_]+)*),? +$")


@dataclass(frozen=True)
class Claim:
    kind: Kind
    start: int
    end: int
    number: int  # of its action
    phrase: Phrase  # for a colour, the landmark that has it
    noun: str = ""  # the landmark that it is about, in the instruction's own words: "reception desk"
    description: str = ""  # the same with all that is said before it: "white reception desk"
    colour: str = ""  # the basic colour that is claimed
    inside: bool = False  # whether the route is said to be in the room

    @property
    def stands_alone(self) -> bool:
        """Whether it means anything as a highlight. A lone "past", "into" or "last" does not."""
        return self.kind != "step" or (self.phrase.form != "word" and not self.phrase.is_cue)


def find_claims(instruction: str, actions: Sequence[Action]) -> list[Claim]:
    """One for each phrase and each colour, in reading order."""
    text = lowered(instruction)
    taken = [(phrase.start, phrase.end) for action in actions for phrase in action.phrases]
    claims: list[Claim] = []
    for number, action in enumerate(actions):
        if action.direction:
            claims.append(_direction(text, number, action, action.direction, claims))
        if action.landmark:
            claims += _landmark(text, number, action, action.landmark, taken)
    landmarks = {claim.start for claim in claims if claim.phrase.kind != "direction"}
    return sorted((_unless_a_choice(text, claim, landmarks) for claim in claims), key=lambda claim: claim.start)


def _unless_a_choice(text: str, claim: Claim, landmarks: set[int]) -> Claim:
    """To "take the left door" is to choose among doors, and may mean no turn at all."""
    chooses = claim.kind == "turn" and claim.end + 1 in landmarks and " the " in text[claim.start : claim.end]
    return replace(claim, kind="step") if chooses else claim


def _direction(text: str, number: int, action: Action, phrase: Phrase, earlier: Sequence[Claim]) -> Claim:
    meaning, before = phrase.meaning, text[max(phrase.start - 40, 0) : phrase.start]
    kind: Kind = "step"
    if meaning in ("turn:left", "turn:right", "turn:around"):
        is_order = phrase.form == "verb" or phrase.core[0] > phrase.start or _BARE_TURN.search(before)
        kind = "turn" if is_order and not _NAMES_A_SIDE.match(text, phrase.end) else kind
    elif meaning in ("move:up", "move:down") and not _DESCRIBES.search(before):
        names_stairs = action.meaning[1] == "stairs" or text[slice(*phrase.core)].endswith("stairs")
        kind = "climb" if names_stairs or _STOREYS.match(text, phrase.end) else kind
    elif meaning in ("side:left", "side:right") and action.about:
        about = next(claim for claim in reversed(earlier) if claim.phrase == action.about and claim.kind != "colour")
        return Claim("side", phrase.start, phrase.end, number, phrase, about.noun, about.description)
    return Claim(kind, phrase.start, phrase.end, number, phrase)


def _landmark(text: str, number: int, action: Action, phrase: Phrase, taken: list[tuple[int, int]]) -> Iterator[Claim]:
    modifiers = _modifiers(text, phrase.start, [span for span in taken if span[1] <= phrase.start])
    noun = " ".join(text[phrase.start : phrase.end].split())
    description = " ".join([*(word for word, _ in modifiers), noun])
    kind: Kind = "room" if phrase.kind == "room" else "object"
    yield Claim(kind, phrase.start, phrase.end, number, phrase, noun, description, inside=action.meaning[0] in _INSIDE)
    colours = [(word, start) for word, start in modifiers if word in COLOURS]
    # "Black and white" and "blue-green" claim no one colour, and a room's colour is anyone's guess.
    if len(colours) == 1 and kind == "object" and phrase.meaning not in VAGUE:
        word, start = colours[0]
        if not text[:start].endswith((" and ", "/", " or ")):
            yield Claim("colour", start, start + len(word), number, phrase, noun, description, COLOURS[word])


def _modifiers(text: str, start: int, earlier: list[tuple[int, int]]) -> list[tuple[str, int]]:
    """The words between a noun and its determiner, each with its offset. They end where another phrase does."""
    floor, words = max((end for _, end in earlier), default=0), list[tuple[str, int]]()
    while len(words) < MOST_MODIFIERS and (found := _WORD_BEFORE.search(text, max(floor, start - 40), start)):
        if found[1] in DETERMINERS or found[1] in FUNCTION_WORDS:
            break
        start = found.start()
        words.insert(0, (found[1], start))
    return words
