import csv
import json
import shutil
import stat
from statistics import mean

import pytest
from django.conf import settings

from navcore.errors import InputError
from navcore.formats.scenes import SceneFolder
from navstudy.models import Scene, Study, TaskSet
from navstudy.services.scenes.store import import_scenes
from navstudy.services.studies.study_file import read_study_file
from tests.support.commands import run
from tests.support.factories import (
    PLAIN,
    ROUTES,
    SUGGESTIONS,
    at,
    make_study,
    make_tasks,
    task_record,
    unique,
    write_json,
)

pytestmark = pytest.mark.usefixtures("db")


def test_hears_study_goes_from_a_new_home_to_the_published_table(tmp_path, real_data):
    home = tmp_path / "home"
    assert "90 scenes" in run("import_scenes", real_data / "connectivity", home=home).stderr
    report = run("import_results", real_data / "hear/human_study.json", "--study", "hear", home=home).stderr
    assert "1 differ" in report
    assert "No communication, 5231_0" in report
    run("export", "hear", "--out", tmp_path / "out", home=home)
    trials = list(csv.DictReader((tmp_path / "out/trials.csv").open()))
    table = {
        name: [
            round(mean(float(t[key]) for t in trials if t["condition"] == name), 3)
            for key in ("success", "nav_error", "ndtw")
        ]
        for name in {trial["condition"] for trial in trials}
    }
    assert table == {
        "No communication": [0.678, 6.72, 0.349],
        "HEAR (no suggestion)": [0.756, 4.716, 0.312],
        "HEAR": [0.778, 4.6, 0.349],
    }
    assert (len(trials), len({trial["participant"] for trial in trials})) == (270, 46)
    assert stat.S_IMODE((home / "secret").stat().st_mode) == 0o600


def test_score_needs_no_database_and_keeps_the_order_of_its_input(tmp_path, grid_folder):
    walks = [
        {"instr_id": "task-1", "trajectory": [[at(0, 1), 0, 0]]},
        {"instr_id": "task-0", "trajectory": ROUTES[0]["path"]},
    ]
    arguments = ["--scenes", grid_folder, "--tasks", write_json(tmp_path / "tasks.json", ROUTES)]
    scored = json.loads(run("score", write_json(tmp_path / "w.json", walks), *arguments, home=tmp_path / "home").stdout)
    assert [(item["instr_id"], item["nav_error"]) for item in scored["items"]] == [("task-1", 7.5), ("task-0", 0)]
    assert not list((tmp_path / "home").glob("*.sqlite3"))
    refused = run("score", write_json(tmp_path / "w.json", [walks[0] | {"instr_id": "lost"}]), *arguments, ok=False)
    assert "w.json: record 1 (lost)" in refused.stderr
    assert not refused.stdout


def test_one_unwalkable_route_is_named_and_no_task_is_stored(tmp_path):
    name, file = unique("tasks"), write_json(tmp_path / "t.json", [*ROUTES, task_record("leap", [at(0, 0), at(3, 3)])])
    assert "t.json: task task-leap: no edge joins" in run("import_tasks", file, "--name", name, ok=False).stderr
    assert not TaskSet.objects.filter(name=name).exists()


def test_a_study_file_launches_a_study_once(tmp_path):
    slug = unique("from-file")
    file = tmp_path / f"{slug}.toml"
    file.write_text(f'\ufeffTasks = "{make_tasks()}"\n[[conditions]]\nname = "oracle"\nhighlights = "Gold"\n')
    assert f"/s/{slug}/" in run("create_study", file).stdout
    assert Study.objects.get(slug=slug).status == Study.Status.OPEN
    assert "already exists" in run("create_study", file, ok=False).stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("tasks = ", "not valid TOML"),
        ('task = "a"', "task: is not a setting"),
        ('tasks = "a"\nsuccess_radius = nan', "success_radius"),
        (
            'tasks = "a"\n[[conditions]]\nname = "x"\nsuggestions = true',
            "conditions #1: suggestions open from highlights",
        ),
        ('tasks = "a"\n[[conditions]]\nname = "x"\n[[conditions]]\nname = "x"', "two conditions are named x"),
    ],
)
def test_a_bad_study_file_says_what_is_wrong(tmp_path, text, cause):
    (tmp_path / "study.toml").write_text(text)
    with pytest.raises(InputError, match=rf"study\.toml: .*{cause}"):
        read_study_file(tmp_path / "study.toml")


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"routes_per_participant": 7}, "6 distinct routes"),
        ({"quota": 5, "conditions": [PLAIN, SUGGESTIONS]}, "use 6"),
        ({"design": "within", "conditions": [PLAIN, SUGGESTIONS]}, "at least 2 routes"),
        ({"conditions": [PLAIN | {"highlights": "HEAR"}]}, "its tasks offer none, detector, gold"),
        ({"records": [ROUTES[0] | {"gold_spans": None}], "conditions": [SUGGESTIONS]}, "task-0 has none"),
        ({"practice": "absent"}, "no task set named absent"),
    ],
)
def test_a_study_that_could_not_run_as_designed_is_not_launched(values, cause):
    with pytest.raises(InputError, match=cause):
        make_study(**values)


def test_a_practice_route_may_not_also_be_a_study_route():
    with pytest.raises(InputError, match="uses elsewhere"):
        make_study(practice=make_tasks(ROUTES[:1]))


def test_a_scene_that_tasks_are_scored_on_cannot_be_changed_under_them(tmp_path, grid_folder):
    make_study()
    copy = shutil.copytree(grid_folder, tmp_path / "grid")
    before = Scene.objects.values().get(name="grid")
    import_scenes([SceneFolder(copy)["grid"]])
    shutil.copy(copy / "00.png", copy / "11.png")
    with pytest.raises(InputError, match="panoramas differ"):
        import_scenes([SceneFolder(copy)["grid"]])
    (copy / "viewpoints.csv").write_text((copy / "viewpoints.csv").read_text().replace("7.5", "9"))
    with pytest.raises(InputError, match="graph differs"):
        import_scenes([SceneFolder(copy)["grid"]])
    assert Scene.objects.values().get(name="grid") == before


def test_an_import_that_fails_stores_no_scene_and_resumes_when_mended(tmp_path, grid_folder):
    name = unique("lab")
    copy = shutil.copytree(grid_folder, tmp_path / name)
    (copy / "33.png").write_text("not a picture")
    assert "33.png: is not a whole" in run("import_scenes", copy, ok=False).stderr
    assert not Scene.objects.filter(name=name).exists()
    cut = {file: file.stat().st_mtime_ns for file in settings.PANORAMA_ROOT.glob("[0-9a-f]*/preview.webp")}
    shutil.copy(grid_folder / "33.png", copy)
    assert "16 of them with panoramas" in run("import_scenes", copy).stderr
    assert cut == {file: file.stat().st_mtime_ns for file in cut}


def test_the_migrations_describe_the_models():
    assert "No changes" in run("makemigrations", "--check", "--dry-run").stdout


def test_help_describes_navstudys_own_commands():
    listed = dict(line.split(None, 1) for line in run("--help").stdout.splitlines() if line.startswith("  "))
    assert listed["serve"] == "Run the site and its worker."
    assert "flush" not in listed
