"""The result tables as one workbook. Opened from CSV, Excel misreads accents and turns ids such as 1-2 into dates."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any

from navstudy.services.export.selection import Row, Table

ROWS_ON_A_SHEET = 1_048_575  # Excel's limit, less the header
OPTIONS = {"constant_memory": True, "nan_inf_to_errors": True, "remove_timezone": True}


def workbook(tables: Sequence[Table], created: datetime) -> Iterator[bytes]:
    """A sheet for each table, and one that explains the columns."""
    from xlsxwriter import Workbook

    with tempfile.TemporaryFile() as file:
        with Workbook(file, OPTIONS | {"default_date_format": "yyyy-mm-dd hh:mm:ss"}) as book:
            book.set_properties({"created": created})  # so that the same results give the same bytes
            for table in tables:
                _write(book, table.name, list(table.columns), table.rows())
            meanings = (
                {"sheet": table.name, "column": name, "meaning": " ".join(text.split())}
                for table in tables
                for name, text in table.columns.items()
            )
            _write(book, "codebook", ["sheet", "column", "meaning"], meanings)
        file.seek(0)
        while chunk := file.read(1 << 16):
            yield chunk


def _write(book: Any, name: str, columns: list[str], rows: Iterable[Row]) -> None:
    sheet = _sheet(book, name, columns)
    for count, row in enumerate(rows):
        part, line = divmod(count, ROWS_ON_A_SHEET)
        if part and not line:
            sheet = _sheet(book, f"{name} {part + 1}", columns)
        for place, value in enumerate(map(row.get, columns)):
            if isinstance(value, int | float):
                sheet.write_number(line + 1, place, value + 0)  # true is 1, as in the CSV
            elif isinstance(value, datetime):
                sheet.write_datetime(line + 1, place, value)
            elif value is not None and (text := str(value)):
                # XlsxWriter would take text of this shape for its own markup.
                sheet.write_string(
                    line + 1, place, f"{text} " if text.startswith("<r>") and text.endswith("</r>") else text
                )


def _sheet(book: Any, name: str, columns: list[str]) -> Any:
    sheet, bold = book.add_worksheet(name), book.add_format({"bold": True})
    sheet.freeze_panes(1, 0)
    for place, column in enumerate(columns):
        sheet.set_column(place, place, 20 if column.endswith("_at") else max(len(column) + 2, 12))
        sheet.write_string(0, place, column, bold)
    return sheet
