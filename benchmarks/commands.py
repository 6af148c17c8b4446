"""Commands and researchers' pages as users meet them, at a usual size and at ten times that."""

import json
import math
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import httpx

from benchmarks.inputs import Row, real_data, seconds
from navcore.formats.scenes import SceneFolder
from navcore.formats.tasks import read_tasks
from tests.support.commands import Site, run

PAGES = ("", "monitor/", "participants/", "participants/?view=flagged", "analysis/", "speakers/", "recruit/")


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        yield from _score(Path(name))
        usual, large = (dict(_sized(Path(name, f"home{scale}"), scale)) for scale in (1, 10))
        for what in usual:
            yield f"{what}: usual / ten times", f"{usual[what]:.2f} / {large[what]:.2f} s", ""
        for what, target in (("First", ""), ("Second", "5 s")):
            sites: list[Site] = []
            took = seconds(lambda into: into.append(Site("demo", "--no-worker", home=Path(name, "demo"))), sites)
            sites[0].stop()
            yield f"{what} demo, until it answers", f"{took:.1f} s", target


def _score(folder: Path) -> Iterator[Row]:
    """Random walks of 4 to 15 steps, in the leaderboard's format, on R2R train."""
    graphs, file = real_data() / "connectivity", real_data() / "r2r/R2R_train.json"
    scenes, tasks, chance, walks = SceneFolder(graphs), read_tasks(file), random.Random(0), []
    for task in chance.choices(tasks, k=100_000):
        path = [task.path[0]]
        for _ in range(chance.randint(3, 14)):
            path.append(chance.choice(scenes[task.scan].neighbours(path[-1])))
        walks.append(
            {"instr_id": task.instr_id, "trajectory": [[at, round(6 * chance.random(), 3), 0.0] for at in path]}
        )
    (folder / "walks.json").write_text(json.dumps(walks))
    outputs: list[subprocess.CompletedProcess[str]] = []
    ours = seconds(
        lambda: outputs.append(run("score", folder / "walks.json", "--scenes", graphs, "--tasks", file, home=folder))
    )
    plain = [sys.executable, Path(__file__).with_name("plain_scorer.py"), folder / "walks.json", graphs, file]
    theirs = seconds(
        lambda: outputs.append(subprocess.run(list(map(str, plain)), capture_output=True, text=True, check=True))
    )
    for a, b in zip(*(json.loads(output.stdout)["items"] for output in outputs), strict=True):
        assert all(math.isclose(a[key], b[key], abs_tol=1e-9) for key in b if key != "instr_id")
    yield "score, 100,000 trajectories", f"{ours:.1f} s, {theirs / ours:.1f} times the plain scorer's speed", "3 times"


def _sized(home: Path, scale: int) -> Iterator[tuple[str, float]]:
    """Usual is 9 graphs, R2R's 2,349 val-unseen tasks, and 1,080 trials: HEAR's study four times over."""
    graphs = real_data() / "connectivity"
    yield (
        "import_scenes, graphs",
        seconds(run, "import_scenes", graphs, "--only", *list(SceneFolder(graphs))[: 9 * scale], home=home),
    )
    run("import_scenes", graphs, home=home)
    records = json.loads((real_data() / "r2r/R2R_val_unseen.json").read_text())
    tasks = [record | {"path_id": f"{record['path_id']}-{copy}"} for record in records for copy in range(scale)]
    (home / "tasks.json").write_text(json.dumps(tasks))
    yield "import_tasks", seconds(run, "import_tasks", home / "tasks.json", "--name", "r2r", home=home)
    (home / "draft.toml").write_text('tasks = "r2r"\n[[conditions]]\nname = "plain"')
    yield "create_study --draft", seconds(run, "create_study", home / "draft.toml", "--draft", home=home)
    released = json.loads((real_data() / "hear/human_study.json").read_text())
    for record in (record for condition in released.values() for record in condition.values()):
        walks = record["human_annotations"]
        record["human_annotations"] = [
            w | {"annotator": f"{w['annotator']}-{n}"} for n in range(4 * scale) for w in walks
        ]
        del record["human_scores"]
    (home / "trials.json").write_text(json.dumps(released))
    yield "import_results", seconds(run, "import_results", home / "trials.json", "--study", "hear", home=home)
    yield "export", seconds(run, "export", "hear", "--out", home / "out", home=home)
    yield "analyze", seconds(run, "analyze", "hear", "--json", home=home)
    yield "backup", seconds(run, "backup", home / "backup.tar", home=home)
    yield "restore", seconds(run, "restore", home / "backup.tar", home=home / "restored")
    with Site("serve", "--no-worker", home=home) as site, httpx.Client(base_url=site.url, timeout=120) as browser:
        browser.get(run("sign_in", "bench", "--admin", "--port", site.port, home=home).stdout.strip())
        person = re.findall(
            r'href="(/studies/hear/participants/\w+/)"', browser.get("/studies/hear/participants/").text
        )[0]
        paths = ["/", "/new/hear/", "/tasks/", "/tasks/1/", "/tasks/1/1/", "/studies/draft/", f"{person}trials/1/"]
        for path in paths + [f"/studies/hear/{page}" for page in PAGES]:
            label = path.replace(person, "/studies/hear/participants/ID/")
            yield f"Page {label}", seconds(lambda address: browser.get(address).raise_for_status(), path)
