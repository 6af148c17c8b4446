"""Task files: our own format, spreadsheets, R2R, FGR2R, REVERIE, RxR, HEAR's, and a study's stimuli.jsonl.

Each record's fields say which it is.
"""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from navcore.errors import InputError, naming
from navcore.formats.gold import read_spans
from navcore.formats.markup import parse_markup
from navcore.formats.records import (
    Record,
    as_record,
    brief,
    list_field,
    lowered_keys,
    name_field,
    number_field,
    read_json,
    required,
    text_field,
)
from navcore.formats.table import TABLE_SUFFIXES
from navcore.formats.task_tables import HEADINGS, IDS, row_record, split_route, table_rows
from navcore.formats.verdicts import parse_spans, parse_verdict
from navcore.geometry import checked_heading
from navcore.spans import Span
from navcore.tasks import Task

MAX_INSTRUCTION = 20_000
MAX_ROUTE = 1_000
MAX_TAGS = 100
MAX_SOURCES = 100
KEYWORDS = ("none", "detector", "gold")  # what a condition's `highlights` means by these is fixed
CONVERT = "Write its routes as navstudy's tasks, with instr_id, scan, path, heading and instruction."


def read_tasks(path: Path | str, on_error: Callable[[str, InputError], None] | None = None) -> list[Task]:
    """A file's tasks, in order. With `on_error`, a bad record is reported to it, with its id, and left out.

    HEAR's files and stimuli.jsonl repeat a task for each condition. Those records become one task, with each one's
    highlights.
    """
    tasks: dict[str, Task] = {}
    in_table = Path(path).suffix.lower() in TABLE_SUFFIXES
    with naming(path):
        records = table_rows(Path(path)) if in_table else list(enumerate(task_records(read_json(Path(path))), 1))
        if not records:
            raise InputError("holds no tasks")
    for number, record in records:
        try:
            for task in parse_tasks(row_record(record) if in_table else record):
                _add(tasks, task, record)
        except InputError as error:
            name = _record_name(record)
            place = f"{'row' if in_table else 'record'} {number}{f' ({name})' if name else ''}"
            named = InputError(f"{path}: {place}: {error}")
            if on_error is None:
                raise named from None
            on_error(name, named)
    found = list(tasks.values())
    return _without_plain_conditions(found) if _is_stimulus(records[0][1]) else found


def task_records(content: Any) -> list[Any]:
    """Records come as a list, singly, keyed by id, or keyed by condition and then by id. A key may wrap a list."""
    if isinstance(content, dict):
        content = list(_nested_records(content, 2))
    if not isinstance(content, list) or not content:
        raise InputError("holds no tasks")
    if isinstance(content[0], dict):
        _refuse_other_benchmarks(lowered_keys(content[0]))
    return content


def parse_tasks(value: Any) -> Iterator[Task]:
    record = lowered_keys(value)
    path, scan, heading = _route(record), name_field(record, "scan"), _heading(record)
    language = str(record.get("language") or "").strip().replace("_", "-")
    if language and not re.fullmatch(r"[A-Za-z]{2,8}(-[A-Za-z0-9]{1,8}){0,3}", language):
        raise InputError(f"language should be a tag such as en or hi-IN, not {brief(language)}")
    extras, plain = _extras(record), record.get("markup") is False or _is_stimulus(record)
    path_id = name_field(record, "path_id") if record.get("path_id") is not None else ""
    judged = _by_source(record, "verdicts")
    for instr_id, marked in _instructions(record):
        check_instruction(marked)
        text, marks = (marked, ()) if plain else parse_markup(marked)
        highlights = _highlights(record, text, marks)
        verdicts = {name: parse_verdict(as_record(found), text) for name, found in judged} if judged else {}
        if both := verdicts and highlights.keys() & verdicts.keys():
            raise InputError(f"has both highlights and verdicts named {min(both)}")
        spans, gold = read_spans(record, text)
        ids = instr_id, path_id or instr_id
        yield Task(*ids, scan, path, heading, text, language, spans, gold, highlights, verdicts, **extras)


def check_instruction(instruction: Any) -> None:
    if not isinstance(instruction, str):
        raise InputError(f"the instruction should be a string, not {brief(instruction)}")
    if len(instruction) > MAX_INSTRUCTION:
        raise InputError(f"the instruction has {len(instruction):,} characters; the limit is {MAX_INSTRUCTION:,}")
    if "\0" in instruction:
        raise InputError("the instruction holds a NUL character")


def _nested_records(value: Any, depth: int) -> Iterator[Any]:
    if isinstance(value, dict) and depth and not _is_task(value):
        for inner in value.values():
            yield from inner if isinstance(inner, list) else _nested_records(inner, depth - 1)
    else:
        yield value


def _refuse_other_benchmarks(record: Record) -> None:
    """They are scored by other rules than ours, so reading them as routes would give figures that are not theirs."""
    if "reference_path" in record or "start_position" in record:
        raise InputError("holds VLN-CE episodes, which have coordinates and no viewpoints. Use the R2R or RxR files.")
    if "dialog_history" in record or "planner_path" in record:
        raise InputError(f"holds CVDN's dialogues, which are scored by progress towards a goal region. {CONVERT}")
    instructions = record.get("instructions")
    if "bboxes" in record or (instructions and isinstance(instructions, list) and type(instructions[0]) is dict):
        raise InputError(f"holds SOON's tasks, which describe an object and have no starting heading. {CONVERT}")


def _route(record: Record) -> tuple[str, ...]:
    path = required(record, "path")
    names = split_route(path) if isinstance(path, str) else list_field(record, "path")
    if not 0 < len(names) <= MAX_ROUTE:
        raise InputError(f"path should hold 1 to {MAX_ROUTE:,} viewpoints")
    if all(type(name) is str and name.isalnum() and len(name) <= 200 for name in names):
        return tuple(names)  # as in every public set, whose files are large
    return tuple(name_field({"a viewpoint": name}, "a viewpoint") for name in names)


def _heading(record: Record) -> float:
    headings = {}
    for key in filter(HEADINGS.__contains__, record):
        if (value := record[key]) is not None:
            signed = isinstance(value, str) and value.strip().endswith("°")
            number = number_field({key: value.strip()[:-1] if signed else value}, key)
            if (in_degrees := signed or HEADINGS[key]) and abs(number) > 360:
                raise InputError(f"{key} is {number:g}, which is outside ±360 degrees")
            try:
                headings[key] = math.radians(number) if in_degrees else checked_heading(number)
            except InputError as error:
                raise InputError(f"{error}. For degrees, name it heading_degrees") from None
    if not headings:
        raise InputError("has no heading")
    first, *others = headings.values()
    if any(abs(math.remainder(other - first, math.tau)) > 0.02 for other in others):
        raise InputError(f"{' and '.join(headings)} disagree")
    return first


def _instructions(record: Record) -> list[tuple[str, Any]]:
    for key in ("instruction", "generated_instr", "original_instr"):
        if key in record:
            return [(name_field(record, _id_key(record) or "instr_id"), "" if record[key] is None else record[key])]
    if record.get("instructions"):
        stem = name_field(record, "id" if "objid" in record and "id" in record else "path_id")  # REVERIE
        return [(f"{stem}_{number}", text) for number, text in enumerate(list_field(record, "instructions"))]
    # A route may come without text, but text under another name must not be dropped.
    others = {key: value for key, value in record.items() if key not in ("path", "scan", *IDS)}
    for key, value in (others | dict(as_record(record.get("tags") or {}))).items():
        if isinstance(value, list) and value:
            value = value[0]
        if isinstance(value, str) and (value.count(" ") > 2 or "instr" in key):
            raise InputError(f"has no instruction; if {key} holds it, name that instruction")
    return [(name_field(record, _id_key(record) or "instr_id"), "")]


def _extras(record: Record) -> dict[str, Any]:
    extras: dict[str, Any] = {}
    for key in ("object_id", "objid"):
        if record.get(key) is not None:
            extras["object_id"] = name_field(record, key)
    tags = dict(as_record(record.get("tags") or {}))
    if _is_stimulus(record) and record["role"] != "route":
        tags["role"] = record["role"]
    if len(tags) > MAX_TAGS:
        raise InputError(f"has {len(tags):,} tags or extra columns; the limit is {MAX_TAGS}")
    if tags:
        extras["tags"] = {name_field({"a tag": name}, "a tag"): text_field(tags, name) for name in tags}
    if record.get("origin") in ("speaker", "human"):
        extras["origin"] = record["origin"]
    if record.get("listener_score") is not None:
        extras["listener_score"] = number_field(record, "listener_score")
    return extras


def _highlights(record: Record, text: str, marks: tuple[Span, ...]) -> dict[str, tuple[Span, ...]]:
    if _is_stimulus(record):
        return {_source_name(record["condition"]): parse_spans(list_field(record, "highlights", dict), text)}
    if "generated_instr" in record and "model" in record:
        return {_source_name(record["model"]): marks}  # a HEAR condition is a source even where it shows nothing
    if "highlights" not in record:
        return {"markup": marks} if marks else {}
    listed = {
        _source_name(name): parse_spans(list_field({"highlights": spans}, "highlights", dict), text)
        for name, spans in _by_source(record, "highlights")
    }
    return listed | ({"markup": marks} if marks else {})


def _by_source(record: Record, key: str) -> list[tuple[str, Any]]:
    if not (found := record.get(key)):
        return []
    named = {"imported": found} if key == "highlights" and isinstance(found, list) else found
    with naming(key):
        if len(as_record(named)) > MAX_SOURCES:
            raise InputError(f"has more than {MAX_SOURCES} sources")
    return [(_source_name(name, "detector"), value) for name, value in named.items()]


def _source_name(value: Any, allowed: str = "") -> str:
    name = name_field({"a source's name": value}, "a source's name")[:100]
    return f"{name} (imported)" if name.lower() in KEYWORDS and name != allowed else name


def _add(tasks: dict[str, Task], task: Task, record: Record) -> None:
    first = tasks.get(task.instr_id)
    if first and _is_stimulus(record) and (first.instruction, first.path) != (task.instruction, task.path):
        task = replace(task, instr_id=f"{task.instr_id[:100]} ({record['condition']})")  # from another task set
        first = tasks.get(task.instr_id)
    tasks[task.instr_id] = _merged(first, task, record) if first else task


def _merged(first: Task, again: Task, record: Record) -> Task:
    """Only some conditions carry the gold labels."""
    labelled = again if first.gold is None else first
    labels = {"spans": labelled.spans, "gold": labelled.gold}
    merged = replace(first, highlights={**first.highlights, **again.highlights}, **labels)  # type: ignore[arg-type]
    by_condition = "model" in record or _is_stimulus(record)
    if not by_condition or not first.highlights.keys().isdisjoint(again.highlights):
        raise InputError(f"an earlier record also has the id {first.instr_id}")
    for name in ("scan", "path", "heading", "instruction", *(["gold"] if again.gold is not None else [])):
        if getattr(again, name) != getattr(merged, name):
            raise InputError(f"an earlier record also has the id {first.instr_id}, with another {name}")
    return merged


def _without_plain_conditions(tasks: list[Task]) -> list[Task]:
    """A condition that highlighted nothing in any task is no source of highlights."""
    used = {name for task in tasks for name, spans in task.highlights.items() if spans}
    return [replace(task, highlights={k: v for k, v in task.highlights.items() if k in used}) for task in tasks]


def _is_stimulus(record: Any) -> bool:
    return (
        type(record) is dict and "role" in record and "condition" in record and type(record.get("highlights")) is list
    )


def _is_task(value: dict) -> bool:
    return any(key.strip().lower() in ("scan", "path", *IDS) for key in value)


def _id_key(record: Record) -> str | None:
    return next((key for key in IDS if record.get(key) not in (None, "")), None)


def _record_name(record: Any) -> str:
    key = _id_key(record) if isinstance(record, dict) else None
    return str(record[key])[:200] if key and isinstance(record[key], str | int) else ""
