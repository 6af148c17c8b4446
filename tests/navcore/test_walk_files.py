"""The files of tests/data/inputs, in the shapes that public agents and benchmarks write."""

import io
import json
import math
import shutil
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from navcore.errors import InputError
from navcore.formats.tasks import read_tasks
from navcore.formats.trajectories import read_trajectories
from navcore.spans import Span

INPUTS = Path(__file__).parents[1] / "data/inputs"
PERFECT = {"success": 1, "nav_error": 0, "path_length": 8, "spl": 1, "ndtw": 1}


def score(folder, *more, walks="walks.json", tasks="tasks.json"):
    out, folder = io.StringIO(), INPUTS / folder
    call_command("score", folder / walks, "--scenes", folder / "lab", "--tasks", folder / tasks, *more, stdout=out)
    return json.loads(out.getvalue())["summary"]


@pytest.mark.parametrize(
    ("folder", "files"),
    [
        ("duet-nested-last-step", {}),
        ("nan-heading", {}),
        ("walks-keyed-by-id", {}),
        ("walks-keyed-by-id", {"walks": "lists.json"}),
        ("windows-encodings", {}),
        ("cvdn", {"tasks": "plain_tasks.json"}),
        ("soon", {"tasks": "plain_tasks.json"}),
    ],
)
def test_a_perfect_walk_is_perfect_in_any_shape(folder, files):
    assert score(folder, **files).items() >= PERFECT.items()


@pytest.mark.parametrize(
    ("steps", "names"),
    [
        ('[["a"], ["b", "c", "d"]]', "abcd"),
        ('[[["a", 0, 0]], [["b", 1, 0], ["c", 1.5, 0]]]', "abc"),
        ('[["a", Infinity, -Infinity], [" b ", null, null], ["c", "NaN", "0.0"], ["d", 1e999]]', "abcd"),
        ('[["a", [0, 1.5, 2]], {"viewpoint": "b", "heading": 0}]', "ab"),
        ('[{"path": [["a", 0, 0], ["b", 0, 0]], "obj_heading": [0.5]}]', "ab"),
        ("[[1, 0, 0], [2, 3, 0], [3, 1.5, 0]]", "123"),
        ("[[1], [2, 3, 4]]", "1234"),
        ('[["1"], ["2", "3", "4"]]', "1234"),
        ('"a b c"', "abc"),
    ],
)
def test_runs_of_viewpoints_are_told_from_steps_with_angles(tmp_path, steps, names):
    (tmp_path / "walks.json").write_text(f'{{"results": [{{"instr_id": " x", "trajectory": {steps}}}]}}')
    assert read_trajectories(tmp_path / "walks.json") == [("x", list(names))]


def test_repeated_ids_count_each_time_and_the_summary_says_so():
    assert score("repeated-prediction").items() >= {"n": 3, "repeated_ids": 1, "success": 2 / 3}.items()


def test_walks_beyond_the_tasks_are_left_out_only_when_asked():
    with pytest.raises(CommandError, match=r"2_0.*--skip-unknown"):
        score("walks-beyond-tasks")
    assert score("walks-beyond-tasks", "--skip-unknown").items() >= (PERFECT | {"n": 1, "walks_skipped": 1}).items()


def test_reverie_succeeds_only_where_the_object_is_visible(tmp_path):
    summary = score("reverie-success")
    assert (summary["success"], summary["spl"], summary["nav_error"]) == (None, None, 2)
    assert "--boxes" in summary["note"]
    assert score("reverie-success", "--boxes", INPUTS / "reverie-success/visible_from.json")["success"] == 0
    folder = shutil.copytree(INPUTS / "reverie-success", tmp_path / "copy")
    (folder / "BBox").mkdir()
    for seen_from_desk in ([], [3]):
        for viewpoint, views in {"desk": seen_from_desk, "shelf": [1]}.items():
            (folder / f"BBox/lab_{viewpoint}.json").write_text(json.dumps({viewpoint: {"12": {"visible_pos": views}}}))
        assert score(folder)["success"] == score(folder)["spl"] == len(seen_from_desk)


@pytest.mark.parametrize(("folder", "name"), [("cvdn", "CVDN"), ("soon", "SOON"), ("vlnce", "VLN-CE episodes")])
def test_other_benchmarks_tasks_are_refused_by_name(folder, name):
    with pytest.raises(InputError, match=name):
        read_tasks(INPUTS / folder / "tasks.json")


@pytest.mark.parametrize("name", ["tasks.csv", "tasks.xlsx", "degrees.json", "converted.json"])
def test_a_spreadsheets_task_reads_in_every_form(name):
    (task,) = read_tasks(INPUTS / "tasks-spreadsheet" / name)
    assert (task.instr_id, task.path, task.heading) == ("a1", ("door", "hall", "desk"), math.pi / 2)
    assert task.instruction.endswith("café table.")


def test_gold_labels_of_one_condition_are_the_tasks():
    (task,) = read_tasks(INPUTS / "hear-gold-in-one-condition/study.json")
    assert task.gold == (Span(15, 24, ("turn right",)),)
    assert task.highlights == {"plain": (), "gold (imported)": (Span(15, 24),)}
