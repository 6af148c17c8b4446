"""Puts the detector's evidence into words: reasons for participants, and the route for the language model.

A reason speaks only of the place where its span is said, and names nothing but what the span or one of its corrections
names. So it gives away no more of the goal than the correction does.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from detector import Refuted
from navcore.spans import DELETE, Span
from navmodels.language.landmarks import ROOMS
from speaker.pex.evidence import SEEN, UNSEEN, Evidence, nearby

MOVES = {  # what the route does, and what it does not
    "turn:left": ("turns left", "turn left"),
    "turn:right": ("turns right", "turn right"),
    "turn:around": ("turns around", "turn around"),
    "turn:straight": ("goes straight on", "go straight on"),
    "move:up": ("goes upstairs", "go upstairs"),
    "move:down": ("goes downstairs", "go downstairs"),
}


class Correction(NamedTuple):
    """A suggested replacement, and the instruction as the detector reads it once the replacement is made."""

    span: Span
    evidence: Evidence


def candidates(evidence: Evidence, span: Span, corrections: list[Correction], seen: Sequence[Refuted]) -> list[str]:
    """`seen` holds the instruction's claims that the pictures speak against."""
    said = evidence.meanings(span)
    borne_out = (list(_instead(evidence, said, correction)) for correction in corrections)
    sentences = next(filter(None, borne_out), [])  # only the first, so that no two reasons contradict each other
    sentences += [sentence for meaning, number in said.items() for sentence in _denials(evidence, meaning, number)]
    sentences += [_pictured(one) for one in seen if span.overlaps(Span(one.claim.start, one.claim.end))]
    numbers = evidence.numbers(span)
    if DELETE in span.suggestions and numbers and all(map(evidence.is_needless_repeat, numbers)):
        sentences.append("This repeats an earlier step, and does not seem to fit the route here.")
    return list(dict.fromkeys(sentences))


def _pictured(refuted: Refuted) -> str:
    noun, kind, instead = refuted.claim.noun, refuted.claim.kind, refuted.instead
    if kind == "colour":
        return f"The {noun} here {_seem(noun)} to be {instead}."
    if kind == "side":
        return f"The {noun} {_seem(noun)} to be on the {instead.removeprefix('side:')}."
    return f"There {_seem(noun)} to be no {noun} on this part of the route."


def _instead(original: Evidence, said: dict[str, int], correction: Correction) -> Iterator[str]:
    """What is there in place of the span's words, if the geometry or the views bear the correction out."""
    evidence, meanings = correction.evidence, correction.evidence.meanings(correction.span)
    replaced = [meaning for meaning in said if meaning not in meanings]
    if len(replaced) != 1:
        return
    wrong = replaced[0]
    for meaning, number in meanings.items():
        if meaning in said:
            continue
        if meaning in MOVES and evidence.here(number, evidence.does(meaning)):
            if wrong in MOVES and original.here(said[wrong], original.does(wrong, clearly=False)):
                continue
            yield f"The route {MOVES[meaning][0]} here."
            if {meaning, wrong} == {"turn:left", "turn:right"}:
                yield f"The route {MOVES[meaning][0]} here, not {wrong.removeprefix('turn:')}."
            elif wrong in MOVES:
                yield f"The route does not {MOVES[wrong][1]} here; it {MOVES[meaning][0]}."
        elif (seen := evidence.presence(meaning)) is not None and _is_absent(original, wrong, said[wrong]):
            if not evidence.here(number, nearby(seen >= SEEN)):
                continue
            if meaning in ROOMS and wrong in ROOMS:
                yield f"This looks like {_some(meaning)}, not {_some(wrong)}."
            else:
                yield f"There {_seem(meaning)} to be {_some(meaning)} here, but no {wrong}."


def _denials(evidence: Evidence, meaning: str, number: int) -> Iterator[str]:
    # "Down the hall" has nothing to do with height.
    on_the_level = meaning.startswith("move:") and evidence.reading.actions[number].meaning[1] not in ("stairs", "")
    if meaning in MOVES and not on_the_level:
        could = evidence.does(meaning, clearly=False)
        if evidence.here(number, ~(nearby(could) if meaning.startswith("move:") else could)):
            yield f"The route does not {MOVES[meaning][1]} here."
    elif _is_absent(evidence, meaning, number):
        yield f"There {_seem(meaning)} to be no {meaning} on this part of the route."


def _is_absent(evidence: Evidence, landmark: str, number: int) -> bool:
    seen = evidence.presence(landmark, kin=True)
    return seen is not None and evidence.here(number, ~nearby(seen > UNSEEN))


def _is_plural(noun: str) -> bool:
    return noun.endswith("s") and not noun.endswith("ss")


def _seem(noun: str) -> str:
    return "seem" if _is_plural(noun) else "seems"


def _some(noun: str) -> str:
    return noun if _is_plural(noun) else f"{'an' if noun[0] in 'aeio' else 'a'} {noun}"


def describe_route(evidence: Evidence) -> str:
    """The route's moves and rooms, in order. Only the language model reads this."""
    moves = {words: evidence.does(move) for move, (words, _) in MOVES.items()}
    rooms = {room: seen for room in ROOMS if (seen := evidence.presence(room)) is not None}
    events, room = [], None
    for at in range(len(evidence.reading.route.steps)):
        best = max(rooms, key=lambda name: rooms[name][at], default=None)
        if best and best != room and rooms[best][at] >= SEEN:
            events.append(f"{'enters' if at else 'starts in'} the {(room := best)}")
        events += [words for words, made in moves.items() if made[at] and words not in events[-1:]]
    return f"The route {', '.join([*events, 'then stops']) if events else 'is short'}."
