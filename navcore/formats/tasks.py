"""Task files: our own format, R2R, FGR2R, REVERIE, RxR and HEAR's. Each record's fields say which it is."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from navcore.errors import InputError, naming
from navcore.formats.gold import read_spans
from navcore.formats.markup import parse_markup
from navcore.formats.records import Record, as_record, brief, list_field, name_field, number_field, read_json
from navcore.geometry import checked_heading
from navcore.tasks import Task

MAX_INSTRUCTION = 20_000
MAX_ROUTE = 1_000
ID_KEYS = ("instr_id", "instruction_id", "id", "path_id")


def read_tasks(path: Path | str, on_error: Callable[[str, InputError], None] | None = None) -> list[Task]:
    """A file's tasks, in order. With `on_error`, a bad record is reported to it, with its id, and left out.

    HEAR repeats a task for each of its conditions. Those records become one task, with each one's highlights.
    """
    tasks: dict[str, Task] = {}
    with naming(path):
        records = task_records(read_json(Path(path)))
    for number, record in enumerate(records, 1):
        try:
            for task in parse_tasks(record):
                tasks[task.instr_id] = _merged(tasks[task.instr_id], task, record) if task.instr_id in tasks else task
        except InputError as error:
            name = _record_name(record)
            named = InputError(f"{path}: record {number}{f' ({name})' if name else ''}: {error}")
            if on_error is None:
                raise named from None
            on_error(name, named)
    return list(tasks.values())


def task_records(content: Any) -> list[Any]:
    """Records come as a list, singly, keyed by id, or keyed by condition and then by id."""
    if isinstance(content, dict):
        groups = [content] if _is_task(content) else content.values()
        content = [r for g in groups for r in (g.values() if isinstance(g, dict) and not _is_task(g) else [g])]
    if not isinstance(content, list) or not content:
        raise InputError("holds no tasks")
    return content


def parse_tasks(value: Any) -> Iterator[Task]:
    record = {key.strip().lower(): field for key, field in as_record(value).items()}
    path = tuple(name_field({"a viewpoint": name}, "a viewpoint") for name in list_field(record, "path"))
    if not 0 < len(path) <= MAX_ROUTE:
        raise InputError(f"path should hold 1 to {MAX_ROUTE:,} viewpoints")
    scan, heading = name_field(record, "scan"), checked_heading(number_field(record, "heading"))
    language = str(record.get("language") or "").strip().replace("_", "-")
    if language and not re.fullmatch(r"[A-Za-z]{2,8}(-[A-Za-z0-9]{1,8}){0,3}", language):
        raise InputError(f"language should be a tag such as en or hi-IN, not {brief(language)}")
    for instr_id, marked in _instructions(record):
        if not isinstance(marked, str):
            raise InputError(f"the instruction should be a string, not {brief(marked)}")
        if len(marked) > MAX_INSTRUCTION:
            raise InputError(f"the instruction has {len(marked):,} characters; the limit is {MAX_INSTRUCTION:,}")
        if "\0" in marked:
            raise InputError("the instruction holds a NUL character")
        text, marks = parse_markup(marked)
        # A HEAR condition that shows nothing for this task is still a source of highlights, with none.
        hear = "generated_instr" in record and "model" in record
        highlights = {name_field(record, "model"): marks} if hear else {"markup": marks} if marks else {}
        path_id = name_field(record, "path_id") if record.get("path_id") is not None else instr_id
        yield Task(instr_id, path_id, scan, path, heading, text, language, *read_spans(record, text), highlights)


def _instructions(record: Record) -> list[tuple[str, Any]]:
    for key in ("instruction", "generated_instr", "original_instr"):
        if key in record:
            return [(name_field(record, _id_key(record) or "instr_id"), record[key])]
    if not record.get("instructions"):
        raise InputError("has no instruction")
    stem = name_field(record, "id" if "objid" in record and "id" in record else "path_id")  # REVERIE: path and object
    return [(f"{stem}_{number}", text) for number, text in enumerate(list_field(record, "instructions"))]


def _merged(first: Task, again: Task, record: Record) -> Task:
    same = replace(again, highlights=first.highlights) == first
    if not same or "model" not in record or not first.highlights.keys().isdisjoint(again.highlights):
        raise InputError(f"an earlier record also has the id {first.instr_id}")
    return replace(first, highlights={**first.highlights, **again.highlights})


def _is_task(value: dict) -> bool:
    return any(key.strip().lower() in ("scan", "path", *ID_KEYS) for key in value)


def _id_key(record: Record) -> str | None:
    return next((key for key in ID_KEYS if record.get(key) is not None), None)


def _record_name(record: Any) -> str:
    key = _id_key(record) if isinstance(record, dict) else None
    return str(record[key])[:200] if key and isinstance(record[key], str | int) else ""
