"""JSON and JSON Lines, and typed access to the fields of their records."""

import json
import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from navcore.errors import InputError
from navcore.formats.text import read_text

Record = Mapping[str, Any]
SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
LIMITS = {
    UnicodeEncodeError: "half of a surrogate pair",
    RecursionError: "nested too deeply",
    ValueError: "a number of too many digits",
}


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
    """Python writes NaN and Infinity, so they are read. A field that must be finite says so by its name.

    Of the parsers at hand only the standard library's raises MemoryError; the others abort, or blame the file.
    """
    try:
        value = json.loads(text)
        if SURROGATE.search(text):  # half of a pair is no character, and could not be stored
            json.dumps(value, ensure_ascii=False).encode()
        return value
    except json.JSONDecodeError as error:
        place = f"line {lines_before + error.lineno}, column {error.colno}"
        cause = re.sub(r"( starting)? at$", "", error.msg[0].lower() + error.msg[1:])
        raise InputError(f"{place}: is not valid JSON ({cause})") from None
    except (UnicodeEncodeError, RecursionError, ValueError) as error:
        raise InputError(f"line {lines_before + 1} or later: is not valid JSON ({LIMITS[type(error)]})") from None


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
    except TypeError, ValueError, OverflowError:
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
