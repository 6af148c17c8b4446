"""The rooms and objects known by name."""

import tomllib
from collections.abc import Iterator
from pathlib import Path

_TABLE = tomllib.loads(Path(__file__).with_name("landmarks.toml").read_text(encoding="utf-8"))

ROOMS: tuple[str, ...] = tuple(_TABLE["rooms"])
OBJECTS: tuple[str, ...] = tuple(_TABLE["objects"])
LANDMARKS = ROOMS + OBJECTS
VAGUE = frozenset(_TABLE["vague"])
SYNONYMS: dict[str, list[str]] = _TABLE["rooms"] | _TABLE["objects"]
HOMES: dict[str, list[str]] = _TABLE["homes"]
TAKEN_FOR = {room: {name for group in _TABLE["taken_for"] if room in group for name in group} for room in ROOMS}
_FAMILY = {name: family[0] for family in _TABLE["families"] for name in family}


def plural(noun: str) -> str:
    if noun.endswith("s"):
        return noun
    if noun.endswith("lf"):
        return noun[:-1] + "ves"
    if noun.endswith("y") and noun[-2:-1] not in "aeiou":
        return noun[:-1] + "ies"
    return noun + ("es" if noun.endswith(("ch", "sh", "x")) else "s")


def family(landmark: str) -> str:
    """The most general landmark that this one is easily taken for; often itself."""
    return _FAMILY.get(landmark, landmark)


# Each wording, singular and plural, with the landmark that it names.
WORDINGS = {
    form: name
    for name, others in SYNONYMS.items()
    for wording in (name, *others)
    for form in (plural(wording), wording)
}


def _slips(word: str) -> Iterator[str]:
    """The word with one letter dropped or doubled, or with two letters exchanged. The first letter is seldom wrong."""
    for at in range(1, len(word)):
        yield from (word[:at] + word[at + 1 :], word[: at + 1] + word[at:])
        yield word[:at] + word[at : at + 2][::-1] + word[at + 2 :]


# Long words as people mistype them. A slip in a short word is too often another word.
MISSPELLINGS = {
    slip: name
    for name, others in SYNONYMS.items()
    for word in (name, *others)
    if len(word) >= 7 and word.isalpha()
    for slip in _slips(word)
}
