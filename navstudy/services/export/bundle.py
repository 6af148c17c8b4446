"""The files of an export, and the two ways to deliver them: a folder and a zip archive."""

import csv
import io
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any

import orjson

from navcore.errors import InputError
from navstudy.kinds import kind_of
from navstudy.models import Stimulus, Study
from navstudy.services.archives import zipped
from navstudy.services.export.events import event_tables, trajectories
from navstudy.services.export.pay import pay_tables
from navstudy.services.export.selection import Row, Selection, Table
from navstudy.services.export.trials import trial_tables
from navstudy.services.export.workbook import workbook

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
OTHER_FILES = {
    "results.xlsx": "The tables, except the event logs, for Excel: accents open rightly, and ids stay text.",
    "trajectories.json": "Where people follow instructions: the results in the R2R leaderboard's format, in order.",
    "stimuli.jsonl": "What each condition showed for each task: route, instruction, highlights, gold labels, and "
    "in `content` a comparison's pair or a marked instruction's words.",
    "decisions.jsonl": "What researchers did and why: launching, pausing, exclusions and their reversals.",
    "study.json": "The configuration as frozen at launch, with the detector's version and threshold.",
}


def export_files(selection: Selection) -> Iterator[tuple[str, Iterable[bytes]]]:
    tables = [*trial_tables(selection), *pay_tables(selection), *event_tables(selection)]
    mark = {"simulated": True} if selection.simulated else {}
    if mark:
        tables = [replace(table, columns=table.columns | {"simulated": "Always 1"}) for table in tables]
    for table in tables:
        yield f"{table.name}.csv", csv_chunks(table.columns, (row | mark for row in table.rows()))
        yield f"{table.name}.jsonl", _json_lines({c: row.get(c) for c in table.columns} | mark for row in table.rows())
    results = [table for table in tables if table.name not in {logged.name for logged in event_tables(selection)}]
    yield "results.xlsx", workbook(results, mark, selection.study.created_at)
    if not kind_of(selection.study.config).shows_route:
        yield "trajectories.json", _json_list(row | mark for row in trajectories(selection))
    yield "stimuli.jsonl", _json_lines(_stimuli(selection.study))
    yield "decisions.jsonl", _json_lines(_decisions(selection))
    yield "study.json", [orjson.dumps(_frozen(selection.study) | mark, option=orjson.OPT_INDENT_2)]
    yield "codebook.md", [_codebook(selection, tables).encode()]


def write_export(selection: Selection, folder: Path) -> list[str]:
    """No file appears until all are written."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".export-") as draft:
            names = []
            for name, chunks in export_files(selection):
                with Path(draft, name).open("wb") as file:
                    file.writelines(chunks)
                names.append(name)
            for name in names:
                Path(draft, name).replace(folder / name)
            return names
    except OSError as error:
        raise InputError(f"{folder}: cannot be written ({error.strerror})") from None


def zip_export(selection: Selection) -> Iterator[bytes]:
    return zipped(export_files(selection))


def csv_chunks(columns: Iterable[str], rows: Iterator[Row]) -> Iterator[bytes]:
    chunk: list[Iterable[Any]] = [columns]
    while chunk:
        text = io.StringIO()
        csv.writer(text).writerows(chunk)
        yield text.getvalue().encode()
        chunk = [[_cell(row.get(column)) for column in columns] for row in islice(rows, 500)]


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return f"'{value}" if value.startswith(FORMULA_STARTS) else value  # so a spreadsheet does not run it
    if isinstance(value, bool):
        return int(value)
    return value.isoformat(timespec="milliseconds") if isinstance(value, datetime) else value


def _json_lines(rows: Iterator[Row]) -> Iterator[bytes]:
    while chunk := b"".join(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in islice(rows, 500)):
        yield chunk


def _json_list(rows: Iterable[Row]) -> Iterator[bytes]:
    yield b"["
    for number, row in enumerate(rows):
        yield (b",\n" if number else b"\n") + orjson.dumps(row)
    yield b"\n]\n"


def _stimuli(study: Study) -> Iterator[Row]:
    fields = {name: f"task__{name}" for name in ("instr_id", "path_id", "path", "heading", "instruction", "language")}
    fields = {"condition": "condition__name", "role": "role", "scan": "task__scene__name", **fields}
    fields |= {"highlights": "highlights", "reasons": "reasons", "gold": "gold", "content": "content"}
    for values in Stimulus.objects.filter(condition__study=study).values_list(*fields.values()).iterator(500):
        yield dict(zip(fields, values, strict=True))


def _decisions(selection: Selection) -> Iterator[Row]:
    for decision in selection.study.decisions.select_related("participant", "user").iterator(500):
        if decision.participant is None or decision.participant.kind == selection.kind:
            participant = decision.participant and decision.participant.pseudonym
            by = decision.user and decision.user.username
            yield {
                "at": decision.at,
                "by": by,
                "action": decision.action,
                "participant": participant,
                "reason": decision.reason,
            }


def _frozen(study: Study) -> Row:
    return {
        "navstudy_version": version("navstudy"),
        "launched_at": study.launched_at,
        "imported": study.imported,
        "config": {
            key: value
            for key, value in study.config.model_dump(mode="json").items()
            if key not in ("codes", "recruitment")
        },
        "detectors": {condition.name: condition.detector for condition in study.conditions.all() if condition.detector},
    }


def _codebook(selection: Selection, tables: list[Table]) -> str:
    who = "SIMULATED participants, not people" if selection.simulated else "people"
    lines = [
        f"# Codebook: {selection.study.slug}",
        f"\nThese are the results of {who}. Each table comes as UTF-8 CSV and as JSON Lines, and tables join on",
        "`participant` and `trial`. An empty cell or null was not recorded. In CSV, true and false are 1 and 0,",
        "and text that a spreadsheet would take for a formula begins with an added apostrophe. Distances are shortest",
        f"paths on the scene's graph. The success radius is {selection.study.config.success_radius:g} m.",
    ]
    for table in tables:
        lines += [f"\n## {table.name}\n\n{table.about}\n", "| Column | Meaning |", "|---|---|"]
        lines += [
            f"| `{name}` | {' '.join(text.split())} |".replace(" | '", " \\| '") for name, text in table.columns.items()
        ]
    lines += ["\n## Other files\n", *(f"- `{name}`: {about}" for name, about in OTHER_FILES.items())]
    return "\n".join(lines) + "\n"
