import csv
from datetime import datetime
from pathlib import Path

from python_calamine import CalamineWorkbook

from navcore.formats.tasks import read_tasks
from navstudy.services.export import Selection, write_export
from tests.support.factories import ROUTES, complete, join, make_study


def test_the_workbook_keeps_accents_and_ids_as_text_and_agrees_with_the_csv(db, tmp_path):
    tasks = read_tasks(Path(__file__).parents[1] / "data/inputs/export-in-excel/tasks.json")
    records = [
        route
        | {key: getattr(task, key) for key in ("instr_id", "path_id", "instruction")}
        | {"gold_spans": [{"start": span.start, "end": span.end, "corrections": list(span.suggestions)}]}
        for route, task in zip(ROUTES, tasks, strict=False)
        for span in task.gold
    ]
    conditions = [{"name": "Vorschläge", "highlights": "gold", "suggestions": True}]
    study = make_study(records, routes_per_participant=3, conditions=conditions)
    complete(join(study))
    write_export(Selection(study), tmp_path)

    def sheet(name):
        book = CalamineWorkbook.from_path(tmp_path / "results.xlsx")
        header, *rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python()
        return [dict(zip(header, row, strict=True)) for row in rows]

    trials, plain = sheet("trials"), list(csv.DictReader((tmp_path / "trials.csv").read_text().splitlines()))
    assert {(row["instr_id"], row["path_id"]) for row in trials} == {("1-2", "01"), ("3E5", "1"), ("x3", "p3")}
    assert {row["condition"] for row in trials} == {"Vorschläge"}
    assert [(row["success"], row["ndtw"]) for row in trials] == [(int(r["success"]), float(r["ndtw"])) for r in plain]
    assert isinstance(trials[0]["started_at"], datetime)
    assert {row["text"] for row in sheet("corrections")} == {"café’s table", "मेज़", "=1+1"}
