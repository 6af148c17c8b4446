"""An export as a replication package."""

import csv
import io
import json
import re
import shutil
import subprocess
import threading
import zipfile

import pytest
from django.apps import apps
from django.db import connection

from navcore.errors import InputError
from navstudy.analysis import analyze
from navstudy.models import Study, Trial
from navstudy.services.export import Selection, bundle, write_archive, write_export
from navstudy.services.export.records import TABLES
from navstudy.services.export.restore import restore_export
from navstudy.services.studies import lifecycle
from navstudy.services.trials import exclusions
from tests.support import factories as make
from tests.support.commands import run
from tests.support.exports import exported
from tests.support.replay import assert_replays
from tests.support.servers import program

pytestmark = pytest.mark.usefixtures("db")

ODD = '=50%b "é", %s'
PLAN = {"baseline": ODD, "smallest_effect": 0.2, "exclude": ["unfinished"]}


@pytest.fixture(scope="module")
def study(db):
    conditions = [make.SUGGESTIONS, make.PLAIN | {"name": ODD}]
    settings = {
        "design": "within",
        "routes_per_participant": 4,
        "plan": PLAN,
        "practice": make.make_tasks(make.PRACTICE),
    }
    study = make.make_study(owner=make.make_researcher(), conditions=conditions, **settings)
    for number in range(12):
        person = make.join(study, f"worker-{number}", f"session{number}")
        make.play(person)
        for route in range(4 if number else 1):
            make.send(person, {"kind": "check"})
            make.play(person, (number * 7 + route * route) % 5 > 1)
    exclusions.exclude(person, "Asked us to", study.owner)
    lifecycle.change_quota(study, 20, study.owner)
    return Study.objects.get(id=study.id)


@pytest.fixture(scope="module")
def folder(study, tmp_path_factory):
    write_export(Selection(study), folder := tmp_path_factory.mktemp("export"))
    return folder


def analysis_of(study):
    return json.loads(json.dumps(analyze(study).to_json())) | {"study": "again"}


def test_an_empty_home_gives_the_same_analysis_and_runs_the_study_again(study, folder, tmp_path, grid_folder):
    home = tmp_path / "home"
    assert "import_scenes for: grid" in run("import_results", folder, "--study", "again", home=home).stderr
    assert json.loads(run("analyze", "again", "--json", home=home).stdout) == analysis_of(study)
    run("import_scenes", grid_folder, home=home)
    assert "is open" in run("create_study", folder / "study.toml", home=home).stderr


def test_a_restored_study_replays_exports_the_same_tables_and_can_be_cloned(study, tmp_path):
    write_archive(Selection(study), tmp_path / "export.zip")
    again = restore_export(tmp_path / "export.zip", make.unique("again"))
    assert assert_replays(Trial.objects.filter(participant__study=again)) > 50
    before, after = exported(study), exported(again)
    assert [name for name in before if name.endswith(".csv") and before[name] != after[name]] == []
    assert not re.search("worker-|session", "".join(before.values()))
    clone = lifecycle.create_study(again.config.model_copy(update={"slug": make.unique("clone")}), cloned_from=again)
    assert make.complete(make.join(lifecycle.launch(clone))).status == "completed"


def test_results_without_the_logs_are_enough_and_replace_an_earlier_export_whole(study, folder, tmp_path):
    shutil.copytree(folder, tmp_path / "out")
    (tmp_path / "out/mine.txt").touch()
    _, names = write_export(Selection(study, logs=False), tmp_path / "out")
    assert {path.name for path in (tmp_path / "out").iterdir()} == {*names, "mine.txt"}
    assert not {"events.csv", "views.jsonl"} & set(names)
    assert analysis_of(restore_export(tmp_path / "out", make.unique("again"))) == analysis_of(study)


def test_both_formats_of_the_logs_hold_what_is_stored(study, folder):
    stored = [
        [trial.participant.pseudonym, trial.stimulus.condition.name, *sample]
        for trial in Selection(study).trials()
        for event in trial.events.filter(kind="look")
        for sample in event.data["samples"]
    ]
    views = [json.loads(line) for line in (folder / "views.jsonl").read_text().splitlines()]
    assert [
        [row[key] for key in ("participant", "condition", "ms", "heading", "elevation", "fov")] for row in views
    ] == stored
    for table in ("views", "events"):
        lines = (folder / f"{table}.jsonl").read_text().splitlines()
        for cells, line in zip(csv.DictReader(io.StringIO((folder / f"{table}.csv").read_text())), lines, strict=True):
            values = json.loads(line)
            assert list(cells) == list(values)
            assert cells.pop("condition").lstrip("'") == values["condition"]
            assert cells.pop("received_at", "")[:19] == values.get("received_at", "")[:19]
            written = {key: "" if value is None else str(value * 1) for key, value in values.items()}  # False is 0
            assert cells.items() <= written.items()


def test_the_files_agree_though_someone_finishes_while_they_are_written(monkeypatch):
    study = make.make_study()
    make.complete(make.join(study))
    write_records = bundle.records

    def take_part():
        make.complete(make.join(study))
        connection.close()

    def records_after_an_arrival(selection):
        (thread := threading.Thread(target=take_part)).start()
        thread.join()
        return write_records(selection)

    monkeypatch.setattr(bundle, "records", records_after_an_arrival)
    files = exported(study)
    assert study.participants.filter(status="completed").count() == 2
    assert len(json.loads(files["records.json"])["content"]["tables"]["Participant"]["rows"]) == 1
    assert len(files["trials.jsonl"].splitlines()) == len(json.loads(files["trajectories.json"])) == 1


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("records.json", lambda text: text.replace("Asked us to", ""), "has been changed"),
        ("records.json", lambda text: text[:-99], "damaged"),
        ("records.json", lambda text: text.replace('"format":1', '"format":2'), "later release"),
        ("records_log.jsonl", lambda text: text.partition("\n")[2], "cut short"),
        ("records_log.jsonl", lambda text: text[:-30], "damaged"),
    ],
)
def test_a_damaged_export_is_refused_and_leaves_nothing(folder, tmp_path, name, change, cause):
    copy, before = shutil.copytree(folder, tmp_path / "copy"), Trial.objects.count()
    (copy / name).write_text(change((copy / name).read_text()))
    with pytest.raises(InputError, match=cause):
        restore_export(copy, make.unique("damaged"))
    assert Trial.objects.count() == before


def test_an_export_that_was_saved_again_on_windows_and_zipped_in_a_folder_is_read(study, folder, tmp_path):
    with zipfile.ZipFile(tmp_path / "again.zip", "w") as archive:
        for path in folder.glob("records*"):
            archive.writestr(f"results/{path.name}", path.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    assert analysis_of(restore_export(tmp_path / "again.zip", make.unique("again"))) == analysis_of(study)


def test_every_table_that_hangs_on_a_study_is_in_the_records_or_is_left_out_on_purpose():
    kept = {Study, *TABLES}
    hanging = {
        model.__name__
        for model in apps.get_app_config("navstudy").get_models()
        if model not in kept and any(field.related_model in kept for field in model._meta.concrete_fields)
    }
    assert hanging == {"Event", "Job", "Credential", "Payment", "Bonus", "LedgerEntry", "ProlificStudy"}


def test_the_r_script_fits_the_planned_model(study, folder):
    command = [program("Rscript"), "analysis.R", "success", "ndtw"]
    printed = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
    assert printed.count("(1 + x1 || participant) + (1 + x1 || route)") == 2
    ours = analyze(study).contrasts_in("ndtw")[0]
    effect = re.findall(r"^oracle - =50%b.*%s +(\S+)", printed, re.MULTILINE)[1]
    assert float(effect) == pytest.approx(ours.difference, abs=ours.se / 3)


def test_matterports_graphs_are_withheld_and_the_analysis_needs_none(real_data, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    run("import_scenes", real_data / "connectivity", home=first)
    run("import_results", real_data / "hear/human_study.json", "--study", "hear", home=first)
    run("export", "hear", "--out", tmp_path / "out", home=first)
    assert "positions" not in (tmp_path / "out/records.json").read_text()
    run("import_results", tmp_path / "out", "--study", "hear", home=second)
    assert len({run("analyze", "hear", "--json", home=home).stdout for home in (first, second)}) == 1
    assert "import_scenes" in run("export", "hear", "--out", tmp_path / "again", home=second, ok=False).stderr
    run("import_scenes", real_data / "connectivity", home=second)
    run("export", "hear", "--out", tmp_path / "again", home=second)
    assert (tmp_path / "again/trials.csv").read_text() == (tmp_path / "out/trials.csv").read_text()
