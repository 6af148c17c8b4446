"""A task record's phrases and gold labels, from character offsets or from HEAR's token ranges."""

import re
from itertools import combinations, pairwise

from navcore.errors import InputError
from navcore.formats.records import Record, as_record, brief, list_field, lowered_keys
from navcore.spans import DELETE, Span

Offsets = tuple[tuple[int, int], ...]


def read_spans(record: Record, instruction: str) -> tuple[Offsets | None, tuple[Span, ...] | None]:
    """The phrases to judge, and the hallucinations among them; None where the record does not say."""
    if record.get("id2label") is not None:
        return _from_tokens(record, instruction)
    phrases = gold = None
    if record.get("spans") is not None:
        phrases = tuple(read_offsets(pair, instruction) for pair in list_field(record, "spans", list))
    key = "gold" if "role" in record and "gold_spans" not in record else "gold_spans"  # stimuli.jsonl
    if record.get(key) is not None:
        gold = tuple(_gold_span(lowered_keys(entry), instruction) for entry in list_field(record, key, dict))
        # HEAR judges each of its phrases by itself, and a few overlap. Any other overlap is a slip.
        if key == "gold_spans" and not {(span.start, span.end) for span in gold} <= set(phrases or ()):
            for first, second in pairwise(sorted(gold, key=lambda span: span.start)):
                if first.overlaps(second):
                    words = " and ".join(brief(span.text(instruction)) for span in (first, second))
                    raise InputError(f"its gold spans {words} overlap; join them into one, or shorten one")
        elif key == "gold" and any(a.overlaps(b) for a, b in combinations(gold, 2)):
            phrases = tuple((span.start, span.end) for span in gold)
    return phrases, gold


def _gold_span(entry: Record, instruction: str) -> Span:
    key = "suggestions" if "suggestions" in entry else "corrections"
    corrections = list_field(entry, key, str) if key in entry else ()
    return Span(*read_offsets([entry.get("start"), entry.get("end")], instruction), tuple(corrections))


def read_offsets(pair: list, instruction: str) -> tuple[int, int]:
    if len(pair) != 2 or not all(type(offset) in (int, float) and offset % 1 == 0 for offset in pair):
        raise InputError("a span should be two whole numbers, its start and its end")
    if not 0 <= pair[0] < pair[1] <= len(instruction):
        raise InputError(f"span {pair} is empty or outside the instruction's {len(instruction)} characters")
    return int(pair[0]), int(pair[1])


def _from_tokens(record: Record, instruction: str) -> tuple[Offsets, tuple[Span, ...]]:
    tokens = [token.span() for token in re.finditer(r"\S+", instruction)]
    answers = as_record(record.get("id2gold_alternative") or {})
    phrases, gold = [], []
    for key, label in as_record(record["id2label"]).items():
        found = re.fullmatch(r"([0-9]{1,6})(?:-([0-9]{1,6}))?", key)
        if not found or not int(found[1]) <= int(found[2] or found[1]) < len(tokens):
            raise InputError(f"id2label has {brief(key)}, which is not a range of its {len(tokens)} tokens")
        if label not in (1, 0, -1):
            raise InputError(f"id2label gives {key} the label {brief(label)}; labels are 1, 0 and -1")
        start, end = tokens[int(found[1])][0], tokens[int(found[2] or found[1])][1]
        phrases.append((start, end))
        if label != 1:
            words = ["REMOVE"] if label == -1 else [word.strip() for word in str(answers.get(key) or "").split("/")]
            gold.append(Span(start, end, tuple(DELETE if word == "REMOVE" else word for word in words if word)))
    return tuple(sorted(phrases)), tuple(sorted(gold, key=lambda span: span.start))
