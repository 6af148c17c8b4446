from pathlib import Path

import pytest

from navcore.errors import InputError
from navcore.formats.table import read_table

WORKBOOK = Path(__file__).parents[1] / "data/table.xlsx"


def test_a_workbook_reads_as_text_with_whole_numbers_whole():
    [(line, row)] = read_table(WORKBOOK, ["id"], {"instr_id": "id"})
    assert (line, row["id"], row["heading_degrees"]) == (2, "a1", "90")
    assert "café" in row["instruction"]


def test_a_header_is_found_by_any_of_a_columns_names(tmp_path):
    (tmp_path / "t.csv").write_text("A title\n\nName;Z (m);Heading (°);\na;1,5;90;\n")
    assert read_table(tmp_path / "t.csv", ["name", ("z", "z_m")]) == [
        (4, {"name": "a", "z_m": "1,5", "heading_degrees": "90"})
    ]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("t.xlsx", "id\n1", "cannot be read as a workbook"),
        ("t.csv", "ID,Name\n1,2", "two columns named id: ID and Name"),
        ("t.csv", "other\n1", "no column named id"),
    ],
)
def test_a_bad_table_names_the_cause(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=cause):
        read_table(tmp_path / name, ["id"], {"name": "id"})
