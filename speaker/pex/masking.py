"""Hides the words by which an explanation could simply announce its label."""

import re
from collections.abc import Iterable

MASK = "___"
_SUFFIX = re.compile(r"(?<=\w{4})(?:ful|ive|ion|ing|ity|ly|ed|e|s)$")


def mask(explanation: str, words: Iterable[str]) -> str:
    return pattern(words).sub(MASK, explanation)


def pattern(words: Iterable[str]) -> re.Pattern[str]:
    """Each word goes in any letter case and, from four letters up, in any form: "truthful" takes "untruths" too."""
    stems = sorted({_SUFFIX.sub("", word.strip().lower()) for word in words} - {""}, key=lambda s: (-len(s), s))
    forms = [rf"(?:un|in|dis|non)?{re.escape(stem)}\w*" if len(stem) >= 4 else re.escape(stem) for stem in stems]
    return re.compile(rf"(?<!\w)(?:{'|'.join(forms) or '(?!)'})(?!\w)", re.IGNORECASE)
