import json
from pathlib import Path

from tests.support.commands import run
from tests.support.factories import task_record, write_json
from tests.support.small_model import served_small_model

COMPASS = Path(__file__).parents[1] / "data/compass"


def test_a_real_model_sees_the_pictures_and_its_prose_is_not_taken_for_a_verdict(tmp_path):
    tasks = write_json(tmp_path / "tasks.json", [task_record(0, ["a", "b"], scan="compass")])
    (prompt := tmp_path / "prompt.txt").write_text("What colour is the first picture? Answer in one word.")
    with served_small_model(tmp_path / "model", 256) as endpoint:
        options = [tasks, "--scenes", COMPASS, *endpoint, "--prompt", prompt, "--parameters", '{"max_tokens": 40}']
        (spoken,) = json.loads(run("speak", *options, home=tmp_path).stdout)
        (blind,) = json.loads(run("speak", *options, "--picture-size", 0, home=tmp_path).stdout)
        refusal = run("detect", *options, home=tmp_path, ok=False).stderr
    assert spoken["instruction"] != blind["instruction"]  # at temperature 0, only the pictures can make a difference
    assert "task task-0: the reply" in refusal
    assert json.loads(run("speak", *options, home=tmp_path).stdout) == [spoken]  # the server is gone; this was kept
