"""The directions that instructions give, and the patterns that find them.

A direction is named `group:meaning`. Directions of one group fit the same place in a sentence.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

# Each meaning's wordings; the first is the one that suggestions use.
PATHS = {
    "past": "past|passed|pass|by|beyond",
    "to": "towards|toward|to|up to|over to|down to|for",
    "into": "into|in to|inside of|inside|in|onto|on to",
    "out": "out of|outside of|outside|out",
    "through": "through|thru|threw|out through|in through",
    "up": "up|upstairs",
    "down": "down|downstairs",
    "around": "around|round|behind",
    "across": "across|over",
    "along": "along|alongside|next to|beside",
    "between": "between|in between",
    "away": "away from",
}
PLACES = {
    "by": "by|near|next to|beside|close to|alongside|under|after|past",
    "in": "in|inside of|inside|within",
    "at": "at",
    "front": "in front of|infront of|before|facing",
    "on": "on",
    "outside": "outside|outside of",
    "behind": "behind",
    "between": "between|in between",
}
VERBS = {
    "into": "enter|entering|enters|entered",
    "out": "exit|exiting|exited|leave|leaving",
    "past": "pass|passing|passed",
    "to": "approach|approaching",
    "across": "cross|crossing",
    "up": "climb|climbing|ascend|ascending",
    "down": "descend|descending",
    "along": "follow|following",
}
PARTS = {"top": "top|head", "bottom": "bottom|foot|base", "end": "end|edge", "middle": "middle|center|centre"}
ORDINALS = {"first": "first|1st", "second": "second|2nd", "third": "third|3rd", "last": "last|furthest|farthest"}
# Cues say how a landmark relates to the route, but are too slight to highlight.
CUES = {
    "to": "to|until|till|reach|reaching|get to|come to",
    "in": "in",
    "at": "at",
    "on": "on",
    "from": "from",
    "with": "with|keep|keeping",
    "face": "face|facing|see",
    "after": "after",
    "before": "before",
    "stop": "stop|wait|stand|stopping|waiting|halt|finish",
    "go": "walk|go|move|continue|proceed|walking|going",
    "turn": "turn|turning",
}
SIDES = {"left": "left", "right": "right"}
TURNS = SIDES | {
    "around": "around|round|back|180 degrees",
    "straight": "straight ahead|straight on|straight|forwards?|ahead",
}

_MOVE = (
    r"(?:keep |continue )?(?:walk|go|head|move|continue|proceed|travel|step|run|come|cut|climb)(?:ing)?"
    r"|moving|continuing|make your way|carry on"
)
_TURN = r"(?:turn|veer|bear|swing|curve|face|keep|stay)(?:ing)?"
_STOP = r"(?:stop|stopping|wait|stand|halt|finish|stay|pause|remain)(?:ing)?"
_HOW = (
    r"(?: (?:slightly|sharply|sharp|hard|slight|immediately|directly|just|all the way|a bit|a little|halfway|back|on))*"
)
_DEGREE = r"(?:(?:slight|sharp|hard|quick|immediate|small) )?"
_YOUR = r"(?:the|your|ur|you|yours)"
# "Right before the door" is not a turn.
_NOT_ADVERB = (
    r"(?! (?:before|after|next|in ?front|inside|outside|there|here|by|beside|behind|ahead|away|when|where|as|near"
    r"|under|underneath|above|below|between|up to|out ?side|in the middle|now)\b)"
)
_NOT_PLACE = r"(?! (?:up to|there|here)\b)"


class Pattern(NamedTuple):
    group: str
    form: str  # how the words around the meaning are built, which decides how a rewrite is worded
    meanings: dict[str, str]
    before: str = ""
    after: str = ""


def _only(meanings: dict[str, str], *names: str) -> dict[str, str]:
    return {name: meanings[name] for name in names}


# The first pattern that matches at a word wins.
PATTERNS = (
    Pattern("beside", "word", SIDES, rf"(?:(?:{_MOVE}|{_STOP}){_HOW} )?(?:to|on|at|around) the ", r"(?: side)? of"),
    Pattern("beside", "word", SIDES, rf"(?:(?:{_MOVE}|{_TURN}|{_STOP}){_HOW} )?", r" of(?= )"),
    Pattern("turn", "verb", SIDES, rf"(?:{_TURN}|{_MOVE}){_HOW}(?: (?:to|towards?)(?: {_YOUR})?)? ", _NOT_PLACE),
    Pattern("turn", "verb", _only(TURNS, "around"), rf"turn(?:ing)?(?: completely)?{_HOW} "),
    Pattern("turn", "verb", {"around": "u-turn|u turn"}, r"(?:make|take|do) a "),
    Pattern("turn", "verb", _only(TURNS, "straight"), rf"(?:{_MOVE}|keep){_HOW} "),
    Pattern(
        "turn", "verb", SIDES, rf"(?:take|taking|make|making|hang) (?:a|an|another|the|your) {_DEGREE}", "(?: turn)?"
    ),
    Pattern("turn", "word", SIDES, rf"(?:a|another) {_DEGREE}", "(?: turn)?"),
    Pattern("side", "word", SIDES, rf"(?:(?:on|to|at) {_YOUR}|on) (?:far |immediate )?", r"(?:[- ]hand)?(?: side)?"),
    Pattern("side", "word", {"ahead": "in front of you|straight ahead|ahead of you|ahead", "behind": "behind you"}),
    Pattern("stop", "verb", PLACES, rf"{_STOP}(?: right| there)?{_HOW} "),
    Pattern("move", "verb", PATHS, rf"(?:{_MOVE}){_HOW} "),
    Pattern("move", "single", VERBS, r"(?<!the )(?<!an )"),
    Pattern("part", "word", PARTS, r"(?:(?<=the )|(?<=at )|(?<=to )|(?<=far )|(?<=other )|(?<=very ))"),
    Pattern("order", "word", ORDINALS),
    Pattern("turn", "word", SIDES, "", _NOT_ADVERB),
    Pattern("turn", "word", {"straight": "straight|forward"}),
    Pattern(
        "near",
        "word",
        _only(PLACES, "outside", "behind", "between")
        | {"by": "near|by|next to|beside|close to", "front": "in front of"},
    ),
    Pattern(
        "move",
        "word",
        _only(PATHS, "out", "through", "up", "down", "across", "away")
        | {
            "past": "past",
            "to": "towards|toward",
            "into": "into|inside|onto",
            "around": "around",
            "along": "along|alongside",
        },
    ),
    Pattern("cue", "word", CUES),
)

_NEARLY = {
    "stop:at": "stop:by",
    "stop:front": "stop:by",
    "near:front": "near:by",
    "move:across": "move:through",
    "move:along": "move:past",
}
_OPPOSITES = {"left": "right", "up": "down", "into": "out", "top": "bottom"}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}

START, END, BARE = "cue:start", "cue:end", "cue:none"
DIRECTIONS = (BARE, START, END, *dict.fromkeys(f"{p.group}:{meaning}" for p in PATTERNS for meaning in p.meanings))


def _expression(number: int, pattern: Pattern) -> str:
    wordings = sorted(((w, m) for m, ws in pattern.meanings.items() for w in ws.split("|")), key=lambda w: -len(w[0]))
    choices = "|".join(f"(?P<p{number}_{meaning}_{n}>{words})" for n, (words, meaning) in enumerate(wordings))
    return rf"{pattern.before}(?:{choices})\b{pattern.after}"


_ANY = re.compile(rf"\b(?=[a-z1-3])(?:{'|'.join(_expression(*numbered) for numbered in enumerate(PATTERNS))})\b")


class Found(NamedTuple):
    start: int
    end: int
    direction: str
    form: str
    core: tuple[int, int]  # the words that carry the meaning: "left" in "take a sharp left"


def find_directions(text: str) -> Iterator[Found]:
    """The directions in lower-case text, in order."""
    for match in _ANY.finditer(text):
        name = str(match.lastgroup)
        number, meaning, _ = name[1:].split("_")
        pattern = PATTERNS[int(number)]
        yield Found(*match.span(), f"{pattern.group}:{meaning}", pattern.form, match.span(name))


def nearest_common(direction: str) -> str:
    """The one direction that stands for those which mean nearly the same."""
    return _NEARLY.get(direction, direction)


def group_of(direction: str) -> str:
    return direction.partition(":")[0]


def opposite(direction: str) -> str:
    """The direction that means the reverse; itself if there is none."""
    group, _, meaning = direction.partition(":")
    return f"{group}:{_OPPOSITES.get(meaning, meaning)}"
