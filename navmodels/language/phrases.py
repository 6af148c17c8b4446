"""Finds an instruction's direction, room and object phrases."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from navmodels.language.directions import find_directions, group_of
from navmodels.language.landmarks import MISSPELLINGS, ROOMS, WORDINGS

Kind = Literal["direction", "room", "object"]
KINDS: tuple[Kind, ...] = ("direction", "room", "object")

DETERMINERS = frozenset("the a an some another two three four five six both several".split())  # noqa: SIM905
# Words that end a noun phrase.
FUNCTION_WORDS = frozenset(
    """and or but then that which who where when while once as so if is are was be been will would
    should can has have had it its it's you your you're you'll yourself there here this these those
    of for off above below under over via against beneath underneath though again now just also not
    no do take make get use using find look opposite side way one ones few bit little couple left
    right more all each slightly immediately directly very i we they them he she his her
    their ur u thats youre youll onto upon inside outside toward towards than
    please until till""".split()  # noqa: SIM905
)
# Each word for a colour, with the basic colour that it is nearest to.
COLOURS = {
    word: basic
    for basic, others in {
        "red": "reddish maroon burgundy crimson",
        "orange": "rust",
        "yellow": "gold golden mustard",
        "green": "lime olive greenish",
        "blue": "navy turquoise teal aqua cyan bluish",
        "purple": "violet lilac lavender",
        "pink": "magenta",
        "brown": "tan",
        "black": "",
        "white": "cream beige ivory",
        "grey": "gray silver",
    }.items()
    for word in (basic, *others.split())
}
# Words that describe a landmark and are never one.
MODIFIERS = COLOURS.keys() | frozenset(
    """bright shiny huge massive giant low high old whole entire adjacent final previous last first
    dark light big large small tiny long short tall narrow wide round square open double single main
    next other same far nearest closest wooden wood glass metal stone marble leather tile brick
    front back upper lower set pair group row piece kind slight sharp immediate sets level part
    section top direction destination turn feet foot meters metres degrees time moment distance
    length rest point spot""".split()  # noqa: SIM905
)
ROOM_WORDS = ("room", "area", "hall", "nook", "alcove", "suite", "chamber", "studio", "loft", "attic", "basement")

_WORD = re.compile(r"[^\W_]+(?:['’-][^\W_]+)*|[^\w\s]")
_LONGEST = {words[0]: len(words) for words in sorted(map(str.split, WORDINGS), key=len)}  # by first word
# "three steps" measures a distance, and "step forward" is a verb.
_PACES = re.compile(
    r"\b(?:(?:a few|a couple|a couple of|several|one|two|three|take a|few more) steps?\b(?! (?:up|down)))"
)
# What an instruction denies or warns against says nothing of the route.
_DENIED = re.compile(
    r"\b(?:do ?n[o'’]?t|never|not|no(?! more)|without|instead of|rather than|ignor(?:e|ing)|avoid(?:ing)?|skip)\b"
    r"[^.,;!?\n]{0,200}?(?=[.,;!?\n]|\b(?:but|and|then|instead|just|until)\b|\Z)"
    r"|\bif you\b[^.;!?\n]{0,200}?\b(?:too far|wrong way)"
)
# In "the blue stand", the last word is a thing and not an order.
_NOUN_LIKE_VERB = re.compile(rf"\b(?:the|an?)(?: (?:{'|'.join(sorted(MODIFIERS))}))* (stand|cross|exit)\b(?! sign)")
_GROUPS = ("pair ", "set ", "row ", "group ")  # in "a pair of skis", the landmark is the skis


@dataclass(frozen=True)
class Phrase:
    start: int
    end: int
    kind: Kind
    meaning: str  # a direction, a known landmark's name, or an unknown landmark's own words
    core: tuple[int, int]
    form: str = "word"

    @property
    def is_cue(self) -> bool:
        """Cues, such as the "at" of "at the sofa", inform the model and are not highlighted."""
        return self.kind == "direction" and group_of(self.meaning) == "cue"


def lowered(text: str) -> str:
    """Lower case with plain spaces, keeping every offset."""
    lower = text.lower()
    if len(lower) != len(text):
        lower = "".join(char.lower()[0] for char in text)
    return re.sub(r"[^\S\n]", " ", lower)


def find_phrases(instruction: str) -> list[Phrase]:
    """Phrases in reading order. They never overlap."""
    text = lowered(instruction)
    for unsaid in (_PACES, _DENIED):
        text = unsaid.sub(lambda found: "~" * len(found[0]), text)
    nouns = [found.core for found in _known(list(_WORD.finditer(text))) if " " in text[found.start : found.end]]
    nouns += [found.span(1) for found in _NOUN_LIKE_VERB.finditer(text)]
    directions = [
        Phrase(found.start, found.end, "direction", found.direction, found.core, found.form)
        for found in find_directions(_masked(text, nouns))
    ]
    words = list(_WORD.finditer(_masked(text, [(phrase.start, phrase.end) for phrase in directions])))
    known = list(_known(words))
    return sorted([*directions, *known, *_unknown(text, words, known)], key=lambda phrase: phrase.start)


def _masked(text: str, spans: list[tuple[int, int]]) -> str:
    for start, end in spans:
        text = text[:start] + "^".ljust(end - start) + text[end:]
    return text


def _known(words: list[re.Match[str]]) -> Iterator[Phrase]:
    texts, at = [word[0] for word in words], 0
    while at < len(words):
        for count in range(min(_LONGEST.get(texts[at], 1), len(words) - at), 0, -1):
            wording = " ".join(texts[at : at + count])
            if name := WORDINGS.get(wording) or MISSPELLINGS.get(wording):
                span = words[at].start(), words[at + count - 1].end()
                yield Phrase(*span, "room" if name in ROOMS else "object", name, span)
                break
        at += count


def _unknown(text: str, words: list[re.Match[str]], known: list[Phrase]) -> Iterator[Phrase]:
    """The last words of each noun phrase that does not end in a known landmark."""
    for at, word in enumerate(words):
        if word[0] not in DETERMINERS:
            continue
        nouns: list[re.Match[str]] = []
        named = False
        for following in words[at + 1 : at + 7]:
            token = following[0]
            if token == "of" and not (nouns or named) and text[: following.start()].endswith(_GROUPS):
                continue
            if not token[0].isalpha() or token in FUNCTION_WORDS or token in DETERMINERS:
                break
            if any(phrase.start <= following.start() < phrase.end for phrase in known):
                nouns, named = [], True
            elif (nouns or named) and token.endswith(("ing", "ed", "ly") + (("s",) if named else ())):
                break
            else:
                nouns = [] if token.split("-")[-1] in MODIFIERS else [*nouns, following]
        if nouns:
            span = nouns[-2:][0].start(), nouns[-1].end()
            name = " ".join(text[slice(*span)].split())
            yield Phrase(*span, "room" if name.endswith(ROOM_WORDS) else "object", name, span)
