"""Tables as spreadsheets save them: a workbook or CSV with any common separator, in any letter case, with titles above
the header and empty rows."""

import csv
import io
import re
import zipfile
from collections.abc import Collection, Iterator, Mapping
from itertools import islice
from pathlib import Path

from navcore.errors import InputError
from navcore.formats.text import MAX_BYTES, read_text

HEADER_WITHIN = 30
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
TABLE_SUFFIXES = (".csv", ".tsv", *WORKBOOK_SUFFIXES)

Rows = Iterator[tuple[int, list[str]]]


def read_table(
    path: Path, columns: Collection[str | tuple[str, ...]], aliases: Mapping[str, str] | None = None
) -> list[tuple[int, dict[str, str]]]:
    """Each row with its line number. Every cell is text without spaces around it, and every row has every key.

    Keys are spelled by `column_name`, then renamed by `aliases`. The header is the first row that has all of `columns`,
    of which a tuple asks for any one of its names. Of a workbook, the first sheet with such a header is read.
    """
    wanted = [(column,) if isinstance(column, str) else column for column in columns]
    missing = wanted
    for rows in _sheets(path) if path.suffix.lower() in WORKBOOK_SUFFIXES else _by_separator(read_text(path)):
        filled = ((line, cells) for line, cells in rows if any(cells))
        for _, cells in islice(filled, HEADER_WITHIN):
            header = [(aliases or {}).get(name, name) for name in map(column_name, cells)]
            absent = [names for names in wanted if not any(name in header for name in names)]
            if not absent:
                _check_header(header, cells)
                return [(line, _keyed(header, row, line)) for line, row in filled if row != cells]
            missing = min(missing, absent, key=len)
    raise InputError(f"has no column named {', '.join(names[0] for names in missing)}" if missing else "is empty")


def column_name(heading: str) -> str:
    """Lower case with underscores: "Z (m)" is z_m, and "Heading (°)" is heading_degrees."""
    return re.sub(r"[\W_]+", "_", re.sub("[°º]", " degrees", heading.lower())).strip("_")


def _by_separator(text: str) -> Iterator[Rows]:
    return (_csv_rows(text, separator) for separator in ",;\t|")


def _csv_rows(text: str, separator: str) -> Rows:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            yield reader.line_num, [cell.strip() for cell in row]
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}") from None


def _sheets(path: Path) -> Iterator[Rows]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                    raise InputError("unpacks to more than the limit of 1 GiB")
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            for name in workbook.sheet_names:
                rows = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
                yield enumerate(([_cell_text(cell) for cell in row] for row in rows), 1)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"cannot be read as a workbook ({error})") from None
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror or error})") from None


def _cell_text(cell: object) -> str:
    """A workbook keeps every number as a float, so the id 7 would otherwise read as 7.0."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()


def _check_header(header: list[str], cells: list[str]) -> None:
    seen: dict[str, str] = {}
    for name, cell in zip(header, cells, strict=True):
        if name and name in seen:
            raise InputError(f"has two columns named {name}" + (f": {seen[name]} and {cell}" * (seen[name] != cell)))
        seen[name] = cell


def _keyed(header: list[str], row: list[str], line: int) -> dict[str, str]:
    if any(row[len(header) :]):
        raise InputError(f"line {line}: has more cells than the header; quote any cell that holds the separator")
    return {name: cell for name, cell in zip(header, row + [""] * len(header), strict=False) if name}
