"""Rows as CSV and JSON Lines."""

import csv
import io
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import batched
from typing import Any

import orjson

from navstudy.services.export.selection import Row

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
AS_THEY_ARE = {int, float, type(None)}
BATCH = 1000  # rows


def csv_lines(rows: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([value if type(value) in AS_THEY_ARE else _cell(value) for value in row] for row in rows)
    return text.getvalue().encode()


def csv_chunks(columns: Iterable[str], rows: Iterable[Row]) -> Iterator[bytes]:
    yield csv_lines([columns])
    for batch in batched(rows, BATCH, strict=False):
        yield csv_lines(map(row.get, columns) for row in batch)


def json_lines(rows: Iterable[Row]) -> Iterator[bytes]:
    for batch in batched(rows, BATCH, strict=False):
        yield b"".join([orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in batch])


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return f"'{value}" if value.startswith(FORMULA_STARTS) else value  # so a spreadsheet does not run it
    if isinstance(value, bool):
        return int(value)
    return value.isoformat(timespec="milliseconds") if isinstance(value, datetime) else value
