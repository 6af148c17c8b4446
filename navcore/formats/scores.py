"""Any metrics' scores for each instruction: a table, JSON records, or JSON keyed by instr_id."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from navcore.errors import InputError, naming
from navcore.formats.records import Record, as_record, name_field, number_field, read_json
from navcore.formats.table import TABLE_SUFFIXES, column_name, read_table

ALIASES = {"id": "instr_id", "instruction_id": "instr_id", "task_set": "system"}
NOT_SCORES = {"instr_id", "system", "path_id", "scan", "path", "heading", "instruction", "condition", "chosen"}
MISSING = ("", "na", "n/a", "nan", "null", "none", "#n/a")
MAX_METRICS = 50
NUMBER = re.compile(r"[-+−]?[0-9.,]+([eE][-+]?[0-9]+)?%?")


class Scored(NamedTuple):
    place: str  # in the file
    instr_id: str
    system: str  # tells apart instructions that share an id
    scores: dict[str, float]  # by metric


def read_scores(path: Path) -> list[Scored]:
    """Each column that holds a number is a metric, and an empty cell is no score."""
    with naming(path):
        records = _records(path)
        given = [{k: v for k, v in record.items() if k not in NOT_SCORES and _is_given(v)} for _, record in records]
        metrics = {name for scores in given for name in scores if _is_number(scores, name)}
        if not 0 < len(metrics) <= MAX_METRICS:
            raise InputError(f"should have 1 to {MAX_METRICS} columns of numbers beside instr_id")
        found = []
        for (place, record), scores in zip(records, given, strict=True):
            with naming(place):
                numbers = {name: _number(scores, name) for name in scores if name in metrics}
                found.append(Scored(place, name_field(record, "instr_id"), str(record.get("system") or ""), numbers))
        return found


def _records(path: Path) -> list[tuple[str, Record]]:
    if path.suffix.lower() in TABLE_SUFFIXES:
        return [(f"row {line}", row) for line, row in read_table(path, ["instr_id"], ALIASES)]
    content = read_json(path)
    if isinstance(content, dict) and "instr_id" not in content:
        content = [
            {"instr_id": key} | (value if isinstance(value, dict) else {path.stem: value})
            for key, value in content.items()
        ]
    return [
        (f"record {number}", {ALIASES.get(column_name(k), column_name(k)): v for k, v in as_record(record).items()})
        for number, record in enumerate(content if isinstance(content, list) else [content], 1)
    ]


def _is_given(value: Any) -> bool:
    return str(value).strip().lower() not in MISSING


def _number(record: Record, name: str) -> float:
    value = record[name]
    if isinstance(value, str):
        if value.endswith("%"):
            return _number({name: value[:-1]}, name) / 100
        value = value.replace("\N{MINUS SIGN}", "-")
        if re.fullmatch(r"-?[0-9]{1,3}(,[0-9]{3})+\.[0-9]+", value):
            value = value.replace(",", "")
        whole, comma, part = value.partition(",")
        if comma and len(part) == 3 and whole.lstrip("-") != "0":
            raise InputError(f"{name} is {value}, whose comma may mark decimals or thousands; write it with a point")
        value = value if "." in value else value.replace(",", ".")
    return number_field({name: value}, name)


def _is_number(record: Record, name: str) -> bool:
    return bool(NUMBER.fullmatch(str(record[name]).strip()))
