"""CSV as spreadsheets save it: any common separator, any letter case, titles above the header and empty rows."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path

from navcore.errors import InputError
from navcore.formats.text import read_text

HEADER_WITHIN = 30


def read_table(path: Path, columns: Collection[str]) -> list[tuple[int, dict[str, str]]]:
    """Each row with its line number. Keys are lower case with underscores; `columns` must be among them."""
    text = read_text(path)
    closest: set[str] = set()
    for separator in ",;\t|":
        rows = _rows(text, separator)
        for _, cells in islice(rows, HEADER_WITHIN):
            header = [re.sub(r"[\W_]+", "_", cell.lower()).strip("_") for cell in cells]
            if set(columns) <= set(header):
                return [(line, _keyed(header, row, line)) for line, row in rows if row != cells]
            closest = max(closest, set(columns) & set(header), key=len)
    raise InputError(f"has no column named {', '.join(column for column in columns if column not in closest)}")


def _rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}") from None


def _keyed(header: list[str], row: list[str], line: int) -> dict[str, str]:
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise InputError(f"has two columns named {twice[0]}")
    if any(row[len(header) :]):
        raise InputError(f"line {line}: has more cells than the header; quote any cell that holds the separator")
    return dict(zip(header, row + [""] * len(header), strict=False))
