import csv
import io
import json
import math
import re
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from navcore.formats.scenes import SceneFolder
from navcore.formats.tasks import read_tasks
from tests.support.browser import Walker, serious_violations
from tests.support.commands import Site

DEMO = Path(__file__).parents[2] / "navstudy/demo"
HOUSE = SceneFolder(DEMO)["linden"]
TASKS = {task.instruction: task for name in ("tasks", "practice") for task in read_tasks(DEMO / f"{name}.json")}


def take_part(walker, link):
    """Walks the first route exactly, stops one step short on the second, and does not move on the third."""
    walker.consent(link)
    done = []
    for heading, short in [("Practice route", 0), ("Route 1 of 3", 0), ("Route 2 of 3", 1), ("Route 3 of 3", None)]:
        walker.ready(heading)
        task = TASKS["".join(segment["text"] for segment in walker.state["segments"])]
        marked = [segment["text"] for segment in walker.state["segments"] if "highlight" in segment]
        expect(walker.page.locator("mark")).to_have_count(len(marked))
        if opens := walker.page.locator("[data-highlight]").count():
            walker.page.locator("[data-highlight]").first.click()
            walker.page.get_by_role("menuitemradio").first.click()
        path = task.path[:1] if short is None else task.path[: len(task.path) - short]
        walker.walk(HOUSE.walk(path)[1:])
        walker.stop()
        if heading.startswith("Route"):
            walker.rate()
            done.append((task, path, marked, opens))
    expect(walker.page.get_by_text("Your completion code")).to_be_visible()
    return done


def expected_scores(task, path):
    """For a walk that is the start of a shortest route, DTW is the sum of what remained from the stopping place."""
    error = HOUSE.distance(path[-1], task.path[-1])
    warp = sum(HOUSE.distance(path[-1], rest) for rest in task.path[len(path) :])
    ndtw, success = math.exp(-warp / (3 * len(task.path))), float(error < 3)
    length = HOUSE.distance(path[0], path[-1])
    return {
        "success": success,
        "nav_error": error,
        "path_length": length,
        "spl": success,
        "ndtw": ndtw,
        "sdtw": success * ndtw,
    }


def test_the_demo_runs_all_five_conditions_with_real_clip_highlights_and_exports_the_right_scores(
    tmp_path, shared_work, new_page
):
    with Site("demo", home=shared_work(tmp_path)) as site:
        link, sign_in = (re.search(rf"{label}: +(\S+)", site.output)[1] for label in ("link", "sign-in"))
        researcher = new_page()
        researcher.goto(sign_in)
        expect(researcher.get_by_role("row", name="Following a computer's directions")).to_contain_text("Open")
        researcher.get_by_role("link", name="Finding your way").click()
        expect(researcher.get_by_role("progressbar")).to_be_visible()
        expect(researcher.locator("#status")).to_have_text("Open", timeout=600_000)
        assert serious_violations(researcher) == []
        walked = []
        for _ in range(5):
            page = new_page(viewport={"width": 900, "height": 520})
            walked += take_part(Walker(page), link)
            page.close()
        if (status := Path(f"/proc/{site.process.pid}/status")).exists():
            assert int(re.search(r"VmHWM:\s+(\d+)", status.read_text())[1]) < 200 * 1024
        site.stop()
        site.start()  # a second run keeps the data
        with researcher.expect_download() as download:
            researcher.get_by_role("link", name="Download results").click()
        archive = zipfile.ZipFile(download.value.path())
        assert "Running the detector" not in site.output

    trials = list(csv.DictReader(io.TextIOWrapper(archive.open("trials.csv"))))
    marks, opened = {}, {}
    for row, (task, path, marked, opens) in zip(trials, walked, strict=True):
        scores = expected_scores(task, path)
        assert {name: float(row[name]) for name in scores} == pytest.approx(scores)
        assert (row["instr_id"], row["rating_confident"], row["corrections"]) == (
            task.instr_id,
            "5",
            str(min(opens, 1)),
        )
        marks.setdefault(row["condition"], []).append(marked)
        opened[row["condition"]] = opened.get(row["condition"], False) or opens > 0
    assert opened == {
        "none": False,
        "highlights": False,
        "suggestions": True,
        "gold highlights": False,
        "gold suggestions": True,
    }
    gold = [[span.text(task.instruction) for span in task.gold] for task, *_ in walked[:3]]
    assert marks["gold highlights"] == marks["gold suggestions"] == gold
    assert marks["highlights"] == marks["suggestions"] != marks["none"] == [[], [], []]

    stimuli = [json.loads(line) for line in archive.open("stimuli.jsonl")]
    detected = [
        span for stimulus in stimuli if stimulus["condition"] == "suggestions" for span in stimulus["highlights"]
    ]
    assert len({span["probability"] for span in detected}) > 5  # gold labels would all be 1
    assert json.load(archive.open("study.json"))["detectors"]["suggestions"]["evidence"] == ["pixels"]
