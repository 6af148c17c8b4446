"""Making sense of a model's replies. What does not fit is a BadReply, and is never guessed at."""

import json
import re
from typing import Any

from navcore.formats.tasks import MAX_INSTRUCTION
from navcore.spans import DELETE, Span
from navmodels.endpoint.client import BadReply


def read_spans(reply: str, instruction: str) -> tuple[Span, ...]:
    found = _json_in(reply)
    errors = found.get("errors") if isinstance(found, dict) else found
    if not isinstance(errors, list) or not all(isinstance(error, dict) for error in errors):
        raise BadReply("the reply has no list of errors")
    return tuple(sorted((_span(error, instruction) for error in errors), key=lambda span: span.start))


def read_instruction(reply: str) -> str:
    if len(reply) > MAX_INSTRUCTION:
        raise BadReply(f"the reply has more than {MAX_INSTRUCTION:,} characters")
    return reply


def read_move(reply: str, ways: int) -> int | None:
    """The way's place, from 0, or None to stop."""
    found = _json_in(reply) if "{" in reply else {"move": reply}
    move = str(found.get("move") if isinstance(found, dict) else "").strip(" .\"'").lower()
    choices = {str(number + 1): number for number in range(ways)}
    if move != "stop" and move not in choices:
        raise BadReply(f"the reply is neither a way from 1 to {ways} nor stop")
    return choices.get(move)


def _json_in(reply: str) -> Any:
    """Models put fences and remarks around an object. A bare list counts only if it is the whole reply."""
    text = re.sub(r"^```\w*|```$", "", reply).strip()
    try:
        return json.loads(text if text.startswith("[") else text[text.index("{") : text.rindex("}") + 1])
    except ValueError, RecursionError:
        raise BadReply("the reply is not the JSON that was asked for") from None


def _span(error: dict[str, Any], instruction: str) -> Span:
    text, confidence, occurrence = error.get("text"), error.get("confidence"), error.get("occurrence") or 1
    corrections = error.get("corrections") or [DELETE]
    if not isinstance(text, str) or not text.strip():
        raise BadReply("an error in the reply has no text")
    if not isinstance(confidence, int | float) or not 0 <= confidence <= 1:
        raise BadReply("an error in the reply has no confidence from 0 to 1")
    if not isinstance(corrections, list) or not all(isinstance(c, str) and c.isprintable() for c in corrections):
        raise BadReply("an error's corrections are not a list of words")
    words = r"\s+".join(map(re.escape, text.split()))
    # Whole words, so that "right" is not found in "bright". Scripts without spaces have no such edges.
    pattern = rf"(?<![a-z]){words}(?![a-z])"
    places = [found.span() for found in re.finditer(pattern, instruction, re.IGNORECASE)]
    if type(occurrence) is not int or not 1 <= occurrence <= len(places):
        raise BadReply(f"the reply marks {text[:60]!r}, which the instruction does not have")
    start, end = places[occurrence - 1]
    return Span(start, end, tuple(correction.strip() for correction in corrections), float(confidence))
