"""Tasks as spreadsheets hold them: a row for each, with the route in one cell."""

import re
from pathlib import Path
from typing import Any

from navcore.errors import InputError, naming
from navcore.formats.records import Record, brief, parse_json
from navcore.formats.table import read_table

# Each spelling of the heading's column or key, and whether it says degrees.
HEADINGS = {"heading": False}
HEADINGS |= {f"heading_{word}{unit}": False for word in ("", "in_") for unit in ("rad", "radian", "radians")}
HEADINGS |= {f"heading_{word}{unit}": True for word in ("", "in_") for unit in ("deg", "degs", "degree", "degrees")}
ALIASES = {"scene": "scan", "scan_id": "scan", "route": "path", "route_id": "path_id", "task_id": "instr_id"}
ALIASES |= {"instruction_text": "instruction", "text": "instruction", "objid": "object_id"}
IDS = ("instr_id", "instruction_id", "id", "path_id")
JSON_COLUMNS = ("spans", "gold_spans", "highlights", "verdicts", "tags")
COLUMNS = {*IDS, *HEADINGS, *JSON_COLUMNS, "scan", "path", "instruction", "instructions", "language", "object_id"}


def table_rows(path: Path) -> list[tuple[int, dict[str, str]]]:
    return read_table(path, [IDS, "scan", "path", tuple(HEADINGS)], ALIASES)


def row_record(row: dict[str, str]) -> Record:
    """The row as a task record. Columns that are not a task's own become its tags."""
    record: dict[str, Any] = {name: cell for name, cell in row.items() if name in COLUMNS and cell}
    for name in JSON_COLUMNS:
        if name in record:
            with naming(name):
                record[name] = parse_json(record[name])
    if "instructions" in record:
        if record["instructions"].startswith("["):
            with naming("instructions"):
                record["instructions"] = parse_json(record["instructions"])
        else:
            record.setdefault("instruction", record.pop("instructions"))
    elif "instruction" in row or "instructions" in row:
        record.setdefault("instruction", "")
    for name in HEADINGS.keys() & record.keys():
        record[name] = record[name].replace("\N{MINUS SIGN}", "-").replace(",", ".")  # no heading reaches 1,000
    if tags := {name: cell for name, cell in row.items() if name not in COLUMNS and cell}:
        record.setdefault("tags", tags)
    return record


def split_route(text: str) -> list[str]:
    """Viewpoints between commas, semicolons, bars or arrows, or else between spaces. A printed list also reads."""
    names = re.split(r"[,;|\n→]|-*>", text.strip().strip("[]()"))
    names = [name.strip().strip("'\"") for name in (names if len(names) > 1 else names[0].split())]
    if not all(names[:-1]):
        raise InputError(f"path has a gap where a viewpoint should be: {brief(text)}")
    return list(filter(None, names))
