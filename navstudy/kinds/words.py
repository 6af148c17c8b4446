"""An instruction's words, in any script."""

import re
import unicodedata

# Chinese and Japanese put no spaces between words, so each character stands as one.
IDEOGRAPH = re.compile("[\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]")


def word_spans(text: str) -> list[tuple[int, int]]:
    """Each word's start and end in code points. An apostrophe or a hyphen inside a word is part of it."""
    classes = "".join(map(_class_of, text))
    return [found.span() for found in re.finditer(r"i|w+(?:-w+)*", classes)]


def _class_of(character: str) -> str:
    """Not the regular expression \\w, which would break Hindi and Telugu words at their vowel signs."""
    if character in "-'’":
        return "-"
    if character.isspace() or unicodedata.category(character).startswith("P"):
        return " "
    return "i" if IDEOGRAPH.match(character) else "w"
