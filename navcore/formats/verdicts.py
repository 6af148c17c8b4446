"""Spans with probabilities: the files that `detect` prints, and the highlights and verdicts in a task record."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from navcore.errors import InputError, naming, some_of
from navcore.formats.gold import read_offsets
from navcore.formats.records import (
    Record,
    as_record,
    brief,
    list_field,
    lowered_keys,
    name_field,
    number_field,
    read_json,
    text_field,
)
from navcore.spans import Span
from navcore.tasks import Task
from navcore.verdicts import Verdict

MAX_SPANS = 5_000


def read_predictions(path: Path, tasks: Sequence[Task]) -> list[Verdict]:
    """A verdict for each task, from a file in `detect`'s format. A task that the file leaves out is not judged."""
    instructions = {task.instr_id: task.instruction for task in tasks}
    verdicts: dict[str, Verdict] = {}
    flags: list[tuple[float, bool]] = []
    with naming(path):
        content = read_json(path)
        for number, value in enumerate(content if isinstance(content, list) else [content], 1):
            with naming(f"record {number}"):
                record = lowered_keys(value)
                instr_id = name_field(record, "instr_id")
            if instr_id in instructions:
                with naming(f"record {number} ({instr_id})"):
                    if instr_id in verdicts:
                        raise InputError("an earlier record also has this id")
                    verdicts[instr_id] = parse_verdict(record, instructions[instr_id])
                    entries = map(lowered_keys, record.get("spans") or [])
                    flags += [(_probability(entry), _flagged(entry)) for entry in entries if "flagged" in entry]
        if not verdicts:
            raise InputError(f"has none of the tasks' ids, such as {some_of(list(instructions))}")
        threshold = _threshold(flags)
    absent = Verdict(error=f"{path.name} has no record for it")
    return [replace(verdicts.get(task.instr_id, absent), threshold=threshold) for task in tasks]


def prediction_record(task: Task, verdict: Verdict) -> dict[str, Any]:
    """A verdict as `detect` prints it."""
    spans = [
        span.to_json() | {"text": span.text(task.instruction), "flagged": span.probability >= verdict.threshold}
        for span in verdict.spans
    ]
    return {"instr_id": task.instr_id, "spans": spans, "evidence": verdict.evidence, "error": verdict.error}


def parse_verdict(record: Record, instruction: str) -> Verdict:
    error = text_field(record, "error") or None
    return Verdict(
        spans=() if error else parse_spans(list_field(record, "spans", dict), instruction),
        threshold=number_field(record, "threshold") if record.get("threshold") is not None else 0.5,
        version=text_field(record, "version")[:200],
        evidence=text_field(record, "evidence")[:100],
        error=error,
        model=as_record(record.get("model") or {}) if "version" in record else {},
        reasons=None if record.get("reasons") is None else _reasons(record, instruction),
        reasons_reviewed=record.get("reasons_reviewed") is True,
    )


def parse_spans(entries: Sequence[Record], instruction: str) -> tuple[Span, ...]:
    if len(entries) > MAX_SPANS:
        raise InputError(f"has {len(entries):,} spans; the limit is {MAX_SPANS:,}")
    return tuple(_span(lowered_keys(entry), instruction) for entry in entries)


def _span(entry: Record, instruction: str) -> Span:
    start, end = read_offsets([entry.get("start"), entry.get("end")], instruction)
    if entry.get("text") not in (None, instruction[start:end]):
        raise InputError(
            f"its span {[start, end]} is said to be {brief(entry['text'])}, but the instruction has "
            f"{brief(instruction[start:end])} there; offsets count Unicode code points from 0"
        )
    suggestions = list_field(entry, "suggestions", str) if entry.get("suggestions") is not None else []
    return Span(start, end, tuple(suggestions), _probability(entry))


def _probability(entry: Record) -> float:
    if entry.get("probability") is None:
        return float(_flagged(entry))
    if not 0 <= (probability := number_field(entry, "probability")) <= 1:
        raise InputError(f"a probability lies between 0 and 1, not at {probability:g}")
    return probability


def _flagged(entry: Record) -> bool:
    if (flagged := entry.get("flagged", True)) not in (True, False):
        raise InputError(f"flagged should be true or false, not {brief(flagged)}")
    return bool(flagged)


def _threshold(flags: Iterable[tuple[float, bool]]) -> float:
    """The file does not state its threshold, so take one that gives its flags."""
    lowest_flagged = min((probability for probability, flagged in flags if flagged), default=1.0)
    highest_other = max((probability for probability, flagged in flags if not flagged), default=-1.0)
    if highest_other >= lowest_flagged:
        raise InputError(
            f"flags a span of probability {lowest_flagged:g} but not one of {highest_other:g}, so no threshold "
            "gives its flags; leave out `flagged` or `probability`"
        )
    return 0.5 if highest_other < 0.5 <= lowest_flagged else lowest_flagged


def _reasons(record: Record, instruction: str) -> tuple[dict[str, Any], ...]:
    reasons = []
    for entry in list_field(record, "reasons", dict):
        start, end = read_offsets([entry.get("start"), entry.get("end")], instruction)
        candidates = [
            {"text": text_field(candidate, "text"), "pex": number_field(candidate, "pex")}
            for candidate in list_field(entry, "candidates", dict)
        ]
        reasons.append(
            {"start": start, "end": end, "chosen": text_field(entry, "chosen") or None, "candidates": candidates}
        )
    return tuple(reasons)
