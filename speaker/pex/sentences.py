"""Plain checks of an explanation's wording: whether it is a whole sentence, and whether it keeps to its text."""

import re
from collections.abc import Callable

_SENTENCE_END = re.compile(r"[^\d\s][.!?。][\"'”’)]*\s*$|\n\s*$")
_CLAUSE_END = re.compile(r"[,;:]([\"”]?) |[.](?= [A-Z])")
_LONG_WORD = re.compile(r"\w{4,}")
SHORTEST_CLAUSE = 4  # words


def ends_sentence(draft: str) -> bool:
    """A full stop after a digit does not count, since decimals may follow."""
    return bool(_SENTENCE_END.search(draft))


def is_whole(explanation: str) -> bool:
    """Whether it has a final stop, and closes its quotations and brackets."""
    closed = explanation.count('"') % 2 == 0 and explanation.count("(") == explanation.count(")")
    return closed and explanation.rstrip("\"'”’)").endswith((".", "!", "?", "。"))


def whole_clauses(explanation: str, is_allowed: Callable[[str], bool] = lambda _: True) -> str:
    """An explanation that breaks off, or is not allowed, loses clauses from its end if that mends it."""
    shorter = [f"{explanation[: end.start()]}.{end[1] or ''}" for end in _CLAUSE_END.finditer(explanation)]
    choices = [explanation, *(one for one in reversed(shorter) if len(one.split()) >= SHORTEST_CLAUSE)]
    return next((one for one in choices if is_whole(one) and is_allowed(one)), explanation)


def share_from(explanation: str, source: str) -> float:
    """The share of its words of four letters or more that `source` has too, judged by their first four letters."""
    words, known = ([word[:4] for word in _LONG_WORD.findall(text.casefold())] for text in (explanation, source))
    return sum(word in known for word in words) / max(len(words), 1)
