import json

import pytest

from tests.support.commands import run
from tools.training.corpus import planted_tasks, read_objects


def record(task):
    gold = [{"start": span.start, "end": span.end, "corrections": span.suggestions} for span in task.gold or ()]
    return {key: getattr(task, key) for key in ("instr_id", "path_id", "scan", "path", "heading", "instruction")} | {
        "gold_spans": gold
    }


@pytest.fixture(scope="module")
def files(house, tmp_path_factory):
    folder, scenes, tasks = house
    work = tmp_path_factory.mktemp("commands")
    (work / "train.json").write_text(json.dumps([record(task) for task in tasks]))
    (work / "gold.json").write_text(
        json.dumps([record(task) for task in planted_tasks(scenes["house7"], read_objects(folder), 20)])
    )
    return folder, work


def test_a_model_is_trained_calibrated_used_and_measured_from_the_command_line(files):
    scenes, work = files
    gold, model = work / "gold.json", work / "model"
    run("train_detector", work / "train.json", "--scenes", scenes, "--calibrate", gold, "--epochs", 1, "--out", model)
    items = json.loads(run("detect", gold, "--scenes", scenes, "--model", model).stdout)
    tasks = json.loads(gold.read_text())
    assert [item["instr_id"] for item in items] == [task["instr_id"] for task in tasks]
    span = items[0]["spans"][0]
    assert span.keys() == {"start", "end", "text", "probability", "flagged", "suggestions"}
    assert span["text"] == tasks[0]["instruction"][span["start"] : span["end"]]
    result = json.loads(run("eval_detector", gold, "--scenes", scenes, "--model", model).stdout)
    assert result["spans"] == sum(len(item["spans"]) for item in items)
    assert result["evidence"] == {"labels": 20}


def test_detect_reports_bad_records_by_name_and_judges_the_rest(files, house):
    scenes, work = files
    good = record(house[2][0])
    records = [good | {"instr_id": "broken", "heading": "north"}, good, good | {"instr_id": "lost", "scan": "attic"}]
    (work / "mixed.json").write_text(json.dumps(records))
    done = run("detect", work / "mixed.json", "--scenes", scenes)
    outcomes = {item["instr_id"]: bool(item["spans"]) for item in json.loads(done.stdout)}
    assert outcomes == {good["instr_id"]: True, "lost": False, "broken": False}
    assert "record 1 (broken): heading should be a number" in done.stderr


def test_detect_fails_with_one_message_when_no_task_is_usable(files, house):
    scenes, work = files
    (work / "lost.json").write_text(json.dumps([record(house[2][0]) | {"scan": "attic"}]))
    done = run("detect", work / "lost.json", "--scenes", scenes, ok=False)
    assert done.stdout == ""
    assert "lost.json: task house7-1_0: scene attic is not among the scenes" in done.stderr
