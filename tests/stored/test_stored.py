"""What a release stored must open whole in every later one. Each folder here is a release's, and never changes."""

import asyncio
import csv
import json
import sqlite3
import tarfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from benchmarks.crowd import Wanderer
from detector import Detector
from detector.calibration import UNOPPOSED
from navcore.formats.scenes import SceneFolder
from navcore.formats.tasks import read_tasks
from navmodels.language.phrases import find_phrases
from speaker.api import rerank, speak
from tests.support.commands import Site, run
from tests.support.factories import ANSWERS

pytestmark = pytest.mark.parametrize(
    "release", sorted(Path(__file__).parent.glob("[0-9]*")), ids=lambda path: path.name
)


@pytest.fixture
def home(release, tmp_path):
    with tarfile.open(release / "home.tar.xz") as archive:
        archive.extractall(tmp_path / "home")
    return tmp_path / "home"


def rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_the_home_exports_every_value_that_it_did(release, home, tmp_path):
    run("export", "stored", "--identified", "--out", tmp_path / "out", home=home)
    for name in ("trials", "participants", "corrections", "events"):
        then, now = (rows(folder / f"{name}.csv") for folder in (release / "export", tmp_path / "out"))
        assert [{column: row[column] for column in then[0]} for row in now] == then


def test_the_homes_logs_replay_to_its_trials(release, home):
    script = "from tests.support.replay import *; print(assert_replays(Trial.objects.all()))"
    logged = {(row["participant"], row["trial"]) for row in rows(release / "export/events.csv")}
    run("migrate", home=home)
    assert run("shell", "--no-imports", "-c", script, home=home).stdout.strip() == str(len(logged))


def test_a_participant_who_was_walking_goes_on_from_the_same_step(home, tmp_path):
    with closing(sqlite3.connect(home / "navstudy.sqlite3")) as database:
        ((token,),) = database.execute("SELECT token FROM navstudy_participant WHERE status = 'active'")

    async def finish_the_route(person):
        await person.begin(0)
        for to in (2, 6):  # the grid's viewpoints at-0-2 and at-1-2
            await person.log({"kind": "move", "to": to})
        await person.log({"kind": "stop"})
        await person.log({"kind": "rate", "answers": ANSWERS})
        await person.hang_up()

    with Site("serve", "--no-worker", home=home) as site:
        asyncio.run(finish_the_route(Wanderer([site.url], token)))
    run("export", "stored", "--out", tmp_path / "out", home=home)
    last = rows(tmp_path / "out/trials.csv")[-1]
    assert (last["path"], last["ndtw"], last["participant_status"]) == ("at-0-0 at-0-1 at-0-2 at-1-2", "1.0", "active")


def test_the_study_file_makes_the_study_that_it_did(release, home, tmp_path):
    (tmp_path / "again.toml").write_text((release / "study.toml").read_text().replace('"stored"', '"again"'))
    run("create_study", tmp_path / "again.toml", home=home)
    configs = []
    for slug in ("stored", "again"):
        run("export", slug, "--out", tmp_path / slug, home=home)
        configs.append(json.loads((tmp_path / slug / "study.json").read_text())["config"] | {"slug": "", "codes": ""})
    assert configs[0] == configs[1]
    assert configs[1]["conditions"][1]["goal_check_limit"] == 2


def test_the_checkpoints_give_what_they_did(release):
    tasks, scenes, model = read_tasks(release / "tasks.json"), SceneFolder(release / "house"), release / "model"
    then = json.loads((model / "outputs.json").read_text())
    # Format 1 scored every phrase. Each keeps its probability, scaled down where nothing now speaks against it.
    phrases = [[(p.start, p.end) for p in find_phrases(task.instruction) if not p.is_cue] for task in tasks]
    asked, detector = [replace(task, spans=own) for task, own in zip(tasks, phrases, strict=True)], Detector.load(model)
    scales = [1 if v.objection else UNOPPOSED for judged in detector.judge(asked, scenes) for v in judged.verdicts]
    spans = [span for annotation in detector.annotate(asked, scenes) for span in annotation.spans]
    unscaled = [span.probability / scale for span, scale in zip(spans, scales, strict=True)]
    assert unscaled == pytest.approx(then["probabilities"], abs=1e-3)
    assert [ranked.score for ranked in rerank(tasks, scenes, model=model)] == pytest.approx(then["scores"], abs=0.05)
    assert speak(tasks, scenes, model=model, candidates=1)[0].instruction == then["spoken"]
