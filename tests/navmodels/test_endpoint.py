"""The three roles through the commands, against a mock. test_real_endpoint.py has a real model."""

import base64
import io
import json
import math
import re
import threading
from pathlib import Path

import numpy as np
import pytest
from django.core.management import CommandError, call_command
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from navcore.formats.scenes import SceneFolder
from navmodels.endpoint import address, client
from navmodels.endpoint.client import BadReply
from navmodels.endpoint.replies import read_move, read_spans
from tests.support.chat import ChatServer, completion
from tests.support.factories import INSTRUCTION, ROUTES, TURN, colour_at, task_record, unique, write_json

WRONG_TURN = json.dumps({"errors": [{"text": "Turn  left", "confidence": 0.8, "corrections": ["turn right"]}]})
TASKS = [record | {"instruction": f"{INSTRUCTION} ({number})"} for number, record in enumerate(ROUTES[:3])]


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(client, "FIRST_WAIT_SECONDS", 0.01)


@pytest.fixture
def run(tmp_path, grid_folder):
    model = unique("model")  # so that no test finds another's replies

    def run(command, server, *more, tasks=TASKS, scenes=grid_folder):
        out, run.said = io.StringIO(), io.StringIO()
        endpoint = ["--endpoint", server.url, "--model", model, "--picture-size", 64] if server else []
        file = write_json(tmp_path / "tasks.json", tasks)
        call_command(command, file, "--scenes", scenes, *endpoint, *more, stdout=out, stderr=run.said)
        return json.loads(out.getvalue() or "null")

    return run


def pixels(url):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))), float)


def test_the_speaker_sees_the_route_but_not_its_text_and_a_rerun_costs_nothing(run, tmp_path):
    with ChatServer(lambda text: " Go north, then right.\n") as server:
        with pytest.raises(SystemExit):
            run("speak", server, "--count-calls")
        assert (run.said.getvalue().startswith("3 calls"), server.requests) == (True, [])
        first = run("speak", server, "--concurrency", 1)
        assert (run("speak", server), len(server.requests)) == (first, 3)
        assert run.said.getvalue().startswith("0 calls")
        (tmp_path / "prompt.txt").write_text("Be brief.")
        again = run("speak", server, "--prompt", tmp_path / "prompt.txt", "--candidates", 2)
    assert [(task["instr_id"], task["instruction"]) for task in first[:1]] == [("route-0_0", "Go north, then right.")]
    assert (len(again), len(server.requests), again[0]["tags"]["prompt"]) == (6, 9, "Be brief.")
    asked = server.requests[0]
    assert "Step 3: turn 90° right and walk 2.5 m" in asked["text"]
    assert "sofa" not in asked["text"]
    seen = [pixels(url).mean(axis=(0, 1)) for url in asked["pictures"]]
    assert np.allclose(seen, [colour_at(*at) for at in [(0, 0), (0, 0), (0, 1), (0, 2), (1, 2)]], atol=4)


def test_calls_run_at_once(run):
    together = threading.Barrier(3, timeout=20)
    with ChatServer(lambda text: f"Caller {together.wait()}") as server:
        assert len({task["instruction"] for task in run("speak", server, "--concurrency", 3)}) == 3


@pytest.mark.parametrize(
    "bad",
    [
        "Looks fine to me!",
        "{}",
        WRONG_TURN.replace("Turn  left", "piano"),
        WRONG_TURN.replace("0.8", "80"),
        (200, completion('{"errors": []}', "length"), {}),
        (200, completion(None), {}),
        (200, {"choices": []}, {}),
        (500, {"error": "overloaded"}, {}),
    ],
)
def test_a_malformed_reply_fails_its_task_by_name_and_only_that_is_asked_again(run, bad):
    with ChatServer(lambda text: bad if "(1)" in text else f"```json\n{WRONG_TURN}\n```") as server:
        good, failed, _ = run("detect", server)
        assert (failed["spans"], bool(failed["error"]), "task task-1" in run.said.getvalue()) == ([], True, True)
        server.answer, server.requests = lambda text: '{"errors": []}', []
        assert [(len(item["spans"]), item["error"]) for item in run("detect", server)] == [
            (1, None),
            (0, None),
            (1, None),
        ]
        assert len(server.requests) == 1
    span = {"start": TURN, "end": TURN + 9, "suggestions": ["turn right"], "probability": 0.8}
    assert good["spans"] == [span | {"text": "turn left", "flagged": True}]
    assert good["model"]["prompt"].startswith("You check directions")


def test_a_rate_limit_is_waited_out_and_a_wrong_key_stops_the_run_unrepeated(run, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-very-secret")
    refusals = [(429, {"error": {"message": "slow down"}}, {"Retry-After": "0.05"})] * 5
    with ChatServer(lambda text: refusals.pop() if refusals else "Go on.") as server:
        assert len(run("speak", server)) == 3
        assert (len(server.requests), server.requests[0]["key"]) == (8, "Bearer sk-very-secret")
        server.answer = lambda text: (401, {"error": {"message": "Wrong key sk-very-secret"}}, {})
        with pytest.raises(CommandError, match=r"answered 401 \('Wrong key \[key\]'\)"):
            run("detect", server)


def by_the_book(text):
    """North twice, right once, and stop, or stop at once if the directions say so."""
    steps = re.search("so far: (.*)", text)[1].count("walk")
    way = re.search(r"(\d): turn 90° right" if steps == 2 else r"(\d): walk 2.5 m ahead", text)
    return "Stop." if steps == 3 or "Stay" in text else json.dumps({"move": int(way[1])})


def test_the_listener_picks_among_marked_ways_and_is_told_nothing_of_the_route(run):
    task = TASKS[0]
    with ChatServer(by_the_book) as server:
        (walk,) = run("follow", server, tasks=[task])
        assert [step[0] for step in walk["trajectory"]] == task["path"]
        run("follow", server, tasks=[task | {"path": [task["path"][0], "at-1-0"]}])
        assert len(server.requests) == 4  # another route from the same start asked nothing new
        ranked = run("rerank", server, tasks=[task | {"instr_id": "idle", "instruction": f"Stay. {INSTRUCTION}"}, task])
    assert [(result["chosen"], result["score"] == 1) for result in ranked] == [(False, False), (True, True)]
    marked = [(pixels(url) @ [1, 1, -2]).max() > 380 for url in server.requests[0]["pictures"]]
    assert marked == [True, True, False, False]  # from the corner, ways lead ahead and to the right


def test_pictures_leave_this_machine_only_with_the_flag(run, monkeypatch):
    monkeypatch.setattr(address, "is_local", lambda url: False)
    with ChatServer(lambda text: "Go on.") as server:
        for command in ("speak", "detect", "follow", "rerank", "eval_detector"):
            with pytest.raises(CommandError, match=r"pictures of grid.*--send-pictures"):
                run(command, server)
        assert server.requests == []
        run("speak", server, "--picture-size", 0)
        assert [request["pictures"] for request in server.requests] == [[]]
        run("speak", server, "--send-pictures")
        assert server.requests[-1]["pictures"]


def test_only_loopback_counts_as_this_machine_and_a_redirect_is_not_followed(run):
    hosts = ["localhost", "127.0.0.1:8000", "[::1]", "localhost.invalid", "127.0.0.1.invalid"]
    assert [address.is_local(f"http://{host}/v1") for host in hosts] == [True, True, True, False, False]
    with ChatServer(str) as other, ChatServer(lambda text: (307, {}, {"Location": other.url})) as server:
        with pytest.raises(CommandError, match="answered 307"):
            run("speak", server)
        assert other.requests == []


@given(st.text(max_size=40) | st.sampled_from([WRONG_TURN[:n] + WRONG_TURN[n + 3 :] for n in range(len(WRONG_TURN))]))
def test_any_reply_is_understood_or_refused(reply):
    for read, fits in [
        (lambda: read_spans(reply, INSTRUCTION), lambda spans: all(span.text(INSTRUCTION) for span in spans)),
        (lambda: read_move(reply, 2), lambda move: move in (0, 1, None)),
    ]:
        try:
            assert fits(read())
        except BadReply:
            continue


def test_views_face_the_way_that_the_walker_goes(run, tmp_path):
    compass = Path(__file__).parents[1] / "data/compass"
    near = SceneFolder(compass)["compass"].neighbours("a")[0]
    tasks = [task_record(n, ["a", near], scan="compass", heading=n * math.pi / 2) for n in range(3)]
    run("views", None, "--out", tmp_path / "out", "--size", 96, tasks=tasks, scenes=compass)
    index = json.loads((tmp_path / "out/index.json").read_text())
    assert [view["viewpoint"] for view in index[0]["views"]] == ["a", "a", near]
    starts = [np.asarray(Image.open(tmp_path / "out" / entry["views"][0]["image"])) for entry in index]
    assert [image.mean(axis=(0, 1)).argmax() for image in starts] == [0, 1, 2]  # north is red, east green, south blue


def test_predictions_are_measured_on_the_gold_phrases_however_they_are_cut(run, tmp_path):
    tasks = [task | {"spans": [[0, 4], [TURN, TURN + 9]]} for task in TASKS]
    left = {"start": TURN + 5, "end": TURN + 9, "probability": 0.9, "suggestions": ["right"]}
    records = [{"instr_id": "task-0", "spans": [left]}, {"instr_id": "task-1", "spans": [left, {"start": 0, "end": 4}]}]
    report = run("eval_detector", None, "--predictions", write_json(tmp_path / "theirs.json", records), tasks=tasks)
    assert [report[name]["mean"] for name in ("precision", "recall", "recall_at_1")] == [0.6667] * 3
    assert (report["spans"], list(report["errors"])) == (6, ["task-2"])


def test_the_package_in_the_docs_adds_a_detector(run, tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/models.md").read_text()
    (tmp_path / "turn_counter.py").write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    group, line = re.search(r'\[project.entry-points."(.*)"\]\n(.*)', page).groups()
    (info := tmp_path / "turn_counter-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: turn-counter\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[{group}]\n" + line.replace('"', ""))
    monkeypatch.syspath_prepend(tmp_path)
    (item,) = run("detect", None, "--backend", "turns", tasks=TASKS[:1])
    assert [(span["text"], span["flagged"], span["suggestions"]) for span in item["spans"]] == [
        ("left", True, ["right"])
    ]
    with pytest.raises(CommandError, match="the installed ones are: turns"):
        run("detect", None, "--backend", "absent")
