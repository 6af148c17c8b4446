"""Reads explanations and labelled texts from CSV, JSON or JSON Lines."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from navcore.errors import InputError, naming
from navcore.formats.records import as_record, brief, read_json
from navcore.formats.table import read_table
from speaker.pex.question import Case, Question

_JSON = {".json", ".jsonl", ".ndjson"}


@dataclass(frozen=True)
class Labelled:
    text: str
    label: str
    group: str  # a group's texts all fall on one side of a split


def read_cases(path: Path, question: Question) -> list[Case]:
    """Columns `text` and `explanation`, and optionally `prediction`."""
    cases = []
    for place, row in _rows(path, ["text", "explanation"], "prediction"):
        with naming(f"{path}: {place}: prediction"):
            prediction = question.label(row["prediction"]) if row["prediction"] else None
        cases.append(Case(row["text"], row["explanation"], prediction))
    return cases


def read_labelled(path: Path, question: Question, text: str, label: str, group: str | None = None) -> list[Labelled]:
    """The last three name columns. Without `group`, each different text is a group of its own."""
    text, label, group = _key(text), _key(label), _key(group or text)
    examples = []
    for place, row in _rows(path, list(dict.fromkeys([text, label, group]))):
        with naming(f"{path}: {place}: {label}"):
            examples.append(Labelled(row[text], question.label(row[label]), row[group].casefold()))
    return examples


def _rows(path: Path, required: Sequence[str], *optional: str) -> list[tuple[str, dict[str, str]]]:
    """Each record's place in the file, and its cells as text. The required ones are not empty."""
    with naming(path):
        records: list[tuple[str, dict]]
        if _JSON & {suffix.lower() for suffix in path.suffixes[-2:]}:
            records = list(_json_records(path))
        else:
            records = [(f"line {line}", row) for line, row in read_table(path, required)]
        if not records:
            raise InputError("has no records")
        rows = []
        for place, record in records:
            with naming(place):
                row = {name: _cell(name, record.get(name)) for name in (*required, *optional)}
                for name in required:
                    if not row[name]:
                        raise InputError(f"the {name} is empty" if name in record else f"has no field named {name}")
            rows.append((place, row))
        return rows


def _json_records(path: Path) -> Iterator[tuple[str, dict]]:
    content = read_json(path)
    for number, value in enumerate(content if isinstance(content, list) else [content], 1):
        with naming(f"record {number}"):
            record = as_record(value)
        yield f"record {number}", {_key(name): cell for name, cell in record.items()}


def _cell(name: str, value: object) -> str:
    if isinstance(value, dict | list):
        raise InputError(f"{name} should be text, not {brief(value)}")
    return "" if value is None else re.sub(r"\r\n?", "\n", str(value)).strip()


def _key(name: str) -> str:
    """A column's name as `read_table` spells it."""
    return re.sub(r"[\W_]+", "_", name.lower()).strip("_")
