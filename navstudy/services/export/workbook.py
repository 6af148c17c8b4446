"""The result tables as one workbook. Opened from CSV, Excel misreads accents and turns ids such as 1-2 into dates.

The sheets are plain rows, so their XML (ECMA-376) is written here: spreadsheet libraries take several times as long
as all the rest of the results.
"""

import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from html import escape
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from navstudy.services.export.selection import Row, Table

ROWS_ON_A_SHEET = 1_048_575  # Excel's limit, less the header
LONGEST_TEXT = 32_767
DAY_ZERO = datetime(1899, 12, 30, tzinfo=UTC)
NOT_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")  # and what would be read as an escape

HEAD = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
PACKAGE = "http://schemas.openxmlformats.org/package/2006"
RELATION = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
MEDIA = "application/vnd.openxmlformats-officedocument.spreadsheetml"
# The cells' styles are 0, plain; 1, a time; and 2, bold.
STYLES = f"""<styleSheet xmlns="{MAIN}">
<numFmts count="1"><numFmt numFmtId="164" formatCode="yyyy-mm-dd hh:mm:ss"/></numFmts>
<fonts count="2"><font><sz val="11"/><name val="Calibri"/></font>
<font><b/><sz val="11"/><name val="Calibri"/></font></fonts>
<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>
<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>
<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>
<cellXfs count="3"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>
<xf numFmtId="164" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>
<xf numFmtId="0" fontId="1" fillId="0" borderId="0" xfId="0" applyFont="1"/></cellXfs>
<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>"""


def workbook(tables: Sequence[Table]) -> bytes:
    """A sheet for each table, and one that explains the columns."""
    sheets: dict[str, Iterator[str]] = {}
    for table in tables:
        rows = list(table.rows())
        for part, start in enumerate(range(0, len(rows) or 1, ROWS_ON_A_SHEET), 1):
            name = f"{table.name} {part}" if start else table.name
            sheets[name] = _sheet(list(table.columns), rows[start : start + ROWS_ON_A_SHEET])
    meanings = [
        {"sheet": table.name, "column": name, "meaning": " ".join(text.split())}
        for table in tables
        for name, text in table.columns.items()
    ]
    sheets["codebook"] = _sheet(["sheet", "column", "meaning"], meanings)
    parts = {f"worksheets/sheet{number}.xml": "worksheet" for number in range(1, len(sheets) + 1)}
    files: dict[str, Iterable[str]] = {f"xl/{part}": sheet for part, sheet in zip(parts, sheets.values(), strict=True)}
    parts["styles.xml"] = "styles"
    listed = "".join(f'<sheet name="{escape(name)}" sheetId="{n}" r:id="rId{n}"/>' for n, name in enumerate(sheets, 1))
    files = {
        "[Content_Types].xml": [_content_types(parts | {"workbook.xml": "sheet.main"})],
        "_rels/.rels": [_relations({"xl/workbook.xml": "officeDocument"})],
        "xl/_rels/workbook.xml.rels": [_relations(parts)],
        "xl/workbook.xml": [f'<workbook xmlns="{MAIN}" xmlns:r="{RELATION}"><sheets>{listed}</sheets></workbook>'],
        "xl/styles.xml": [STYLES],
        **files,
    }
    with ZipFile(content := io.BytesIO(), "w") as archive:
        for name, texts in files.items():  # undated, so that the same results give the same bytes
            archive.writestr(ZipInfo(name), "".join([HEAD, *texts]), ZIP_DEFLATED, compresslevel=1)
    return content.getvalue()


def _content_types(parts: dict[str, str]) -> str:
    own = "".join(f'<Override PartName="/xl/{part}" ContentType="{MEDIA}.{kind}+xml"/>' for part, kind in parts.items())
    relations = '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    return f'<Types xmlns="{PACKAGE}/content-types">{relations}{own}</Types>'


def _relations(parts: dict[str, str]) -> str:
    lines = (
        f'<Relationship Id="rId{number}" Type="{RELATION}/{kind}" Target="{part}"/>'
        for number, (part, kind) in enumerate(parts.items(), 1)
    )
    return f'<Relationships xmlns="{PACKAGE}/relationships">{"".join(lines)}</Relationships>'


def _sheet(columns: list[str], rows: Sequence[Row]) -> Iterator[str]:
    pane = '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>'
    yield f'<worksheet xmlns="{MAIN}"><sheetViews><sheetView workbookViewId="0">{pane}</sheetView></sheetViews><cols>'
    for place, column in enumerate(columns, 1):
        width = 20 if column.endswith("_at") else max(len(column) + 2, 12)
        yield f'<col min="{place}" max="{place}" width="{width}" customWidth="1"/>'
    yield f'</cols><sheetData><row r="1">{"".join(_text(column, 2) for column in columns)}</row>'
    for number, row in enumerate(rows, 2):
        yield f'<row r="{number}">{"".join(map(_cell, map(row.get, columns)))}</row>'
    yield "</sheetData></worksheet>"


def _cell(value: Any) -> str:
    kind = type(value)
    if kind is str:
        return _text(value)
    if kind is int or (isinstance(value, float) and math.isfinite(value)):
        return f"<c><v>{value}</v></c>"
    if kind is bool:
        return "<c><v>1</v></c>" if value else "<c><v>0</v></c>"  # as in the CSV
    if isinstance(value, datetime):
        return f'<c s="1"><v>{(value - DAY_ZERO) / timedelta(days=1)}</v></c>'
    return "<c/>" if value is None else _text(str(value))


@lru_cache(maxsize=4096)
def _text(text: str, style: int = 0) -> str:
    safe = escape(NOT_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", text[:LONGEST_TEXT]), quote=False)
    return f'<c s="{style}" t="inlineStr"><is><t xml:space="preserve">{safe}</t></is></c>' if text else "<c/>"
