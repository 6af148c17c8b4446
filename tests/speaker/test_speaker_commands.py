import io
import json
import subprocess
import sys
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from navcore.formats.tasks import read_tasks

ROOT = Path(__file__).parents[2]
DEMO = ROOT / "navstudy/demo"


def printed(command, *arguments, into=None):
    output = io.StringIO()
    call_command(command, *map(str, arguments), stdout=output, stderr=io.StringIO())
    if into:
        into.write_text(output.getvalue())
    return json.loads(output.getvalue() or "null")


def test_the_commands_lead_from_a_scene_to_trained_models_and_scored_trajectories(unmet_house, tmp_path):
    scenes, model = ("--scenes", unmet_house[0]), tmp_path / "model"
    tasks, candidates, walks = (tmp_path / f"{name}.json" for name in ("tasks", "candidates", "walks"))
    printed("speak", *scenes, "--routes", 4, "--speaker", "grammar", "--candidates", 2, into=tasks)
    printed("train_speaker", tasks, *scenes, "--out", model, "--epochs", 1)
    printed("train_listeners", tasks, *scenes, "--out", model, "--epochs", 1, "--members", 2)
    spoken = printed("speak", tasks, *scenes, "--model", model, "--candidates", 3, into=candidates)
    ranked = printed("rerank", candidates, *scenes, "--model", model, "--audience", "plain")
    assert [set(result) for result in ranked] == [{"instr_id", "path_id", "score", "chosen", "refuted", "rank"}] * 12
    chosen = printed("rerank", candidates, *scenes, "--model", model, "--audience", "plain", "--chosen")
    assert chosen == [task for task, result in zip(spoken, ranked, strict=True) if result["chosen"]]
    printed("follow", candidates, *scenes, "--model", model, into=walks)
    assert printed("score", walks, *scenes, "--tasks", candidates)["summary"]["n"] == 12


@pytest.mark.parametrize("command", ["speak", "rerank", "follow"])
def test_a_task_in_an_unknown_scene_is_refused_by_file_and_name(unmet_house, command):
    with pytest.raises(CommandError, match=r"practice\.json: task linden_practice: scene linden is not among"):
        printed(command, DEMO / "practice.json", "--scenes", unmet_house[0])


def test_speak_needs_either_routes_or_a_number_to_sample(unmet_house):
    with pytest.raises(CommandError, match="either a file of routes or --routes"):
        printed("speak", "--scenes", unmet_house[0])


def test_the_demo_s_two_speakers_describe_the_same_routes_and_not_the_practice_one():
    base, pragmatic = (read_tasks(DEMO / f"speakers/{name}.json") for name in ("base", "pragmatic"))
    routes = [(task.path_id, task.path, task.heading) for task in base]
    assert routes == [(task.path_id, task.path, task.heading) for task in pragmatic]
    assert len({task.path for task in base} - {read_tasks(DEMO / "practice.json")[0].path}) == 12
    assert sum(one.instruction != other.instruction for one, other in zip(base, pragmatic, strict=True)) > 6


def test_sampling_routes_and_listing_audiences_import_no_torch():
    code = "import sys, speaker.routes, speaker.audiences; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)
