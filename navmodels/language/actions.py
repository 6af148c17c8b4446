"""Groups phrases into actions: a direction with the landmark that it is about, such as "walk past" + "couch"."""

import re
from bisect import bisect_right
from dataclasses import dataclass

from navmodels.language.directions import BARE, group_of
from navmodels.language.phrases import Phrase, find_phrases, lowered

_SENTENCE_BREAK = re.compile(r"[.!?;\n]+")
_CLAUSE_BREAK = re.compile(r"[.!?;\n,]|\b(?:and|then)\b")
_TAKE_NO_LANDMARK = ("turn", "side", "order")


@dataclass
class Action:
    direction: Phrase | None
    landmark: Phrase | None
    clause: int
    sentence: int
    about: Phrase | None = None  # the landmark that "on your left" places; it belongs to an earlier action

    @property
    def meaning(self) -> tuple[str, str]:
        """The direction, and the landmark or ""."""
        landmark = self.landmark or self.about
        return self.direction.meaning if self.direction else BARE, landmark.meaning if landmark else ""

    @property
    def phrases(self) -> list[Phrase]:
        return [phrase for phrase in (self.direction, self.landmark) if phrase]


def find_actions(instruction: str) -> list[Action]:
    """Every phrase is in exactly one action. A clause begins at a direction after "and", "then" or punctuation."""
    text = lowered(instruction)
    stops = [found.start() for found in _SENTENCE_BREAK.finditer(text)]
    phrases = find_phrases(instruction)
    actions: list[Action] = []
    waiting: Action | None = None  # has a direction, and may yet get its landmark
    latest: Phrase | None = None
    clause = read = 0
    for phrase, following in zip(phrases, [*phrases[1:], None], strict=False):
        sentence = bisect_right(stops, phrase.start)
        if broken := _CLAUSE_BREAK.search(text, read, phrase.start):
            waiting = None
        if actions and (sentence != actions[-1].sentence or (broken and phrase.kind == "direction")):
            clause, latest = clause + 1, None
        read = phrase.end
        if phrase.kind == "direction":
            group = group_of(phrase.meaning)
            actions.append(Action(phrase, None, clause, sentence, latest if group == "side" else None))
            if group not in _TAKE_NO_LANDMARK:
                waiting = actions[-1]
            elif group != "order":
                waiting = None
            continue
        latest = phrase
        qualifies_next = following and following.kind != "direction" and not text[read : following.start].strip()
        if waiting and not qualifies_next:  # in "past the bedroom door", one passes the door
            waiting.landmark, waiting = phrase, None
        else:
            actions.append(Action(None, phrase, clause, sentence))
    return actions
