"""JSON and JSON Lines, and typed access to the fields of their records."""

import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from navcore.errors import InputError
from navcore.formats.text import read_text

Record = Mapping[str, Any]


def read_json(path: Path) -> Any:
    """The file's value; JSON Lines of several records give a list."""
    text = read_text(path)
    if not text.strip():
        raise InputError("is empty")
    try:
        return parse_json(text)
    except InputError as error:
        whole_file_error = error
    records = []
    for number, line in enumerate(text.replace("\r\n", "\n").replace("\r", "\n").split("\n")):
        try:
            if line.strip():
                records.append(parse_json(line, lines_before=number))
        except InputError as error:
            raise (error if records else whole_file_error) from None
    return records


def parse_json(text: str, lines_before: int = 0) -> Any:
    """Python writes NaN and Infinity, so they are read. A field that must be finite says so by its name."""
    try:
        return from_json(text, allow_inf_nan=True)
    except ValueError as error:
        cause, line, column = re.split(r" at line | column ", str(error))[-3:]
        raise InputError(f"line {lines_before + int(line)}, column {column}: is not valid JSON ({cause})") from None


def lowered_keys(value: Any) -> Record:
    return {key.strip().lower(): field for key, field in as_record(value).items()}


def as_record(value: Any) -> Record:
    if not isinstance(value, dict):
        raise InputError(f"should be an object with named fields, not {brief(value)}")
    return value


def required(record: Record, key: str) -> Any:
    if record.get(key) is None:
        raise InputError(f"has no {key}")
    return record[key]


def name_field(record: Record, key: str) -> str:
    """An id, which files give as text or as a whole number."""
    value = required(record, key)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise InputError(f"{key} should be a name or a whole number, not {brief(value)}")
    name = str(value).strip()
    if not 0 < len(name) <= 200 or not name.isprintable():
        raise InputError(f"{key} should be 1 to 200 printable characters, not {brief(value)}")
    return name


def number_field(record: Record, key: str) -> float:
    value = required(record, key)
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"{key} should be a number, not {brief(value)}")
    return number


def text_field(record: Record, key: str) -> str:
    """Optional text. A number reads as it is written."""
    value = record.get(key)
    if isinstance(value, list | dict) or "\0" in str(value):
        raise InputError(f"{key} should be plain text, not {brief(value)}")
    return "" if value is None else str(value)


def list_field(record: Record, key: str, kind: type = object) -> list[Any]:
    value = required(record, key)
    if not isinstance(value, list) or not all(isinstance(item, kind) for item in value):
        of = {"str": " of strings", "dict": " of objects", "list": " of lists"}.get(kind.__name__, "")
        raise InputError(f"{key} should be a list{of}, not {brief(value)}")
    if kind is str and any("\0" in item for item in value):
        raise InputError(f"{key} holds a NUL character")
    return value


def brief(value: Any) -> str:
    text = repr(value) if isinstance(value, str | int | float) else "null" if value is None else type(value).__name__
    return {"dict": "an object", "list": "this list"}.get(text, text if len(text) <= 60 else text[:57] + "...")
