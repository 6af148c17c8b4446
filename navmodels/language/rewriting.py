"""Words another meaning so that it fits where a phrase stands."""

import re
from functools import cache

from navmodels.language.directions import DIRECTIONS, ORDINALS, PARTS, PATHS, PLACES, SIDES, VERBS, group_of
from navmodels.language.landmarks import WORDINGS, plural
from navmodels.language.phrases import Phrase

_WORDS = {"move": PATHS, "stop": PLACES, "near": PLACES, "part": PARTS, "order": ORDINALS, "beside": SIDES}
_TURNS = {"left": "turn left", "right": "turn right", "around": "turn around", "straight": "go straight"}
_SIDES = {"left": "on your left", "right": "on your right", "ahead": "in front of you", "behind": "behind you"}
_FLOORS = {"up": "upstairs", "down": "downstairs"}
_WITHOUT_LANDMARK = {"into": "inside", "out": "out", "up": "up", "down": "down", "through": "through"}
_GERUND = re.compile(r"\w*[aeiou]\w*ing\b", re.IGNORECASE)  # "swinging" is one, and "swing" is not


@cache
def rivals(direction: str) -> tuple[str, ...]:
    """The other directions that could stand in this one's place."""
    group = group_of(direction)
    return tuple(other for other in DIRECTIONS if group_of(other) == group != "cue" and other != direction)


def reword(instruction: str, phrase: Phrase, meaning: str, *, has_landmark: bool = True) -> str | None:
    """The text that gives `phrase` another meaning, or None where no wording would be grammatical."""
    original = instruction[phrase.start : phrase.end]
    if phrase.kind == "direction":
        text = _direction(instruction, phrase, meaning, has_landmark)
    else:
        text = _landmark(instruction, phrase, meaning)
    if text and original.isupper() and len(original) > 2:
        return text.upper()
    return text and (text[0].upper() + text[1:] if original[0].isupper() and original != "TV" else text)


def _direction(instruction: str, phrase: Phrase, direction: str, has_landmark: bool) -> str | None:
    group, _, new = direction.partition(":")
    old = phrase.meaning.partition(":")[2]
    before, after = instruction[phrase.start : phrase.core[0]], instruction[phrase.core[1] : phrase.end]
    gerund = bool(_GERUND.match(instruction, phrase.start))
    if old in SIDES and new in SIDES:
        return before + new + after
    if group == "side":
        return _SIDES[new]
    if group == "turn":
        return _inflected(_TURNS[new], gerund) if phrase.form == "verb" else None
    words = _WORDS[group][new].split("|")[0]
    if group == "move" and not has_landmark:
        stairs = instruction[slice(*phrase.core)].lower() in _FLOORS.values()
        if not (words := (_FLOORS if stairs else _WITHOUT_LANDMARK).get(new, "")):
            return None
    if phrase.form == "single":
        return _inflected(VERBS[new].split("|")[0] if new in ("into", "out", "past") else f"walk {words}", gerund)
    if before.lower().startswith("climb") and new not in _FLOORS:
        return _inflected(f"walk {words}", gerund)
    return before + words + after


def _inflected(words: str, gerund: bool) -> str:
    verb, space, rest = words.partition(" ")
    return verb + "ing" * gerund + space + rest


def _landmark(instruction: str, phrase: Phrase, name: str) -> str | None:
    original = instruction[phrase.start : phrase.end].lower()
    article = instruction[: phrase.start].lower().split()[-1:]
    if article in (["a"], ["an"]):
        fits = (name[0] in "aeio") == (article == ["an"]) and not name.endswith("s")
        return name if fits else None
    counted = article in (["two"], ["three"], ["four"], ["both"], ["some"], ["several"], ["these"], ["those"])
    many = original.endswith("s") and (counted or not WORDINGS.get(original, "s").endswith("s"))
    return plural(name) if many and (counted or phrase.kind == "object") else name
