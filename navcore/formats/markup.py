"""HEAR's <mark> and <select> markup, turned into plain text and offsets. Every other character stays as it is."""

import html
import re

from navcore.errors import InputError
from navcore.spans import DELETE, Span

TAG = re.compile(r"<(/?)(mark|select|option)(\s[^<>]*)?>", re.IGNORECASE)
QUOTED = re.compile(r"""'[^']*'|"[^"]*\"""")
DELETED, NONE_OF_THESE = "[DELETED]", "[None of above]"


def parse_markup(marked: str) -> tuple[str, tuple[Span, ...]]:
    tags = list(TAG.finditer(marked))
    if not tags:
        return marked, ()
    text, spans, position = "", [], 0
    inside: str | None = None
    options: list[tuple[str, bool]] = []
    selected: bool | None = None  # None unless the text being read is an option's
    for tag in tags:
        before, position = html.unescape(marked[position : tag.start()]), tag.end()
        closing, name = bool(tag[1]), tag[2].lower()
        if selected is not None:
            options.append((before.strip(), selected))
            selected = None
        if inside is None and not closing and name != "option":
            text, inside, options = text + before, name, []
        elif inside == "select" and name == "option":
            selected = None if closing else "selected" in QUOTED.sub("", tag[3] or "").lower()
        elif closing and name == inside:
            original = before if name == "mark" else _original(options)
            others = [DELETE if o == DELETED else o for o, _ in options if o not in (original, NONE_OF_THESE)]
            if original.strip():
                spans.append(Span(len(text), len(text) + len(original), tuple(others)))
            text, inside = text + original, None
        else:
            raise InputError(f"its markup has a misplaced <{tag[1]}{name}> at character {tag.start()}")
    if inside:
        raise InputError(f"its markup never closes a <{inside}>")
    return text + html.unescape(marked[position:]), tuple(spans)


def _original(options: list[tuple[str, bool]]) -> str:
    chosen = [option for option, selected in options if selected]
    if len(chosen) != 1:
        raise InputError("a <select> in its markup needs exactly one selected option, the original words")
    return chosen[0]
