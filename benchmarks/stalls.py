"""What large studies cost, and whether a researcher's work holds up the people who are walking meanwhile."""

import asyncio
import json
import random
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import httpx

from benchmarks.crowd import Wanderer, join
from benchmarks.inputs import DEMO, Row, seconds
from benchmarks.server import CONDITIONS, cpu_seconds, launch, peak_megabytes, signed_in
from navcore.formats.scenes import SceneFolder
from tests.support.commands import Site, run

ROUTES, TASKS, QUOTA, UPLOAD_BYTES = 5000, 15_000, 100_000, 99_000_000
INSTRUCTION = "Walk past the sofa and the kitchen table, turn left at the stairs, and wait by the second door. " * 2


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        run("import_scenes", DEMO, home=(home := Path(name, "home")))
        yield from large_study(home)
        yield from large_upload(home)
        yield from large_results(home)


def records(count: int) -> list[dict[str, Any]]:
    scene = SceneFolder(DEMO)["linden"]
    walks: list[tuple[int, ...]] = [(start,) for start in range(len(scene.viewpoints))]
    for _ in range(6):  # the house has too few routes unless they may pass a viewpoint twice
        walks = [(*walk, onward) for walk in walks for onward in scene.links[walk[-1]]]
    chosen = random.Random(0).sample([walk for walk in walks if walk[0] != walk[-1]], ROUTES)
    paths = [[scene.viewpoints[at] for at in walk] for walk in chosen]
    span = {"start": 42, "end": 51, "corrections": ["turn right"]}
    usual = {"scan": "linden", "heading": 0, "instruction": INSTRUCTION, "gold_spans": [span]}
    return [usual | {"instr_id": f"t{n}", "path_id": n % ROUTES, "path": paths[n % ROUTES]} for n in range(count)]


def large_study(home: Path) -> Iterator[Row]:
    (home / "large.json").write_text(json.dumps(records(TASKS)))
    (home / "large.toml").write_text(f'tasks = "large"\nquota = {QUOTA}\n{CONDITIONS}')
    run("import_tasks", home / "large.json", "--name", "large", home=home)
    run("create_study", home / "large.toml", "--draft", home=home)
    with _beside(home, "beside-launch") as (researcher, during):
        _post(researcher, "/studies/large/prepare/")
        yield during(f"a previewed draft of {TASKS:,} tasks × 5 conditions is launched", lambda: _launch(researcher))
    with Site("serve", "--no-worker", home=home) as site, closing(signed_in(site, home)) as researcher:
        before = cpu_seconds(site)
        with ThreadPoolExecutor(12) as pool:
            list(pool.map(lambda number: join(site.url, "large", f"person-{number}"), range(12)))
        spent, peak = cpu_seconds(site) - before, peak_megabytes(site.process.pid)
        yield "Twelve first arrivals at that study after a restart", f"{spent:.1f} CPU-s, {peak:.0f} MB", "one plan"
        first, later = (seconds(lambda: researcher.get("/studies/large/monitor/").raise_for_status()) for _ in range(2))
        what = f"Its monitor, with {ROUTES:,} routes and a quota of {QUOTA:,}: first, later"
        yield what, f"{first:.2f} s, {later:.2f} s", "1 s"


def large_upload(home: Path) -> Iterator[Row]:
    count = int(UPLOAD_BYTES / len(json.dumps(records(100_000)[-ROUTES:])) * ROUTES)
    content = json.dumps(records(count)).encode()
    with _beside(home, "beside-upload") as (researcher, during):
        form = {"data": {"name": "uploaded"}, "files": {"file": ("tasks.json", content)}}
        pages: list[str] = []
        what = f"{len(content) / 1e6:.0f} MB of {count:,} tasks are uploaded"
        yield during(what, lambda: pages.append(_post(researcher, "/tasks/", **form)))
        yield during("they are deleted", lambda: _post(researcher, f"{pages[0]}delete/"))


def large_results(home: Path) -> Iterator[Row]:
    run("export", "large", "--out", home / "exported", home=home)
    with _beside(home, "beside-import") as (_, during):
        what = f"the export of the study of {TASKS:,} tasks is imported"
        yield during(what, lambda: run("import_results", home / "exported", "--study", "again", home=home))


def _launch(researcher: httpx.Client) -> None:
    _post(researcher, "/studies/large/launch/", data={"identical": "on"})
    while "opens in a moment" in researcher.get("/s/large/").text:
        time.sleep(0.5)
    assert "I agree" in researcher.get("/s/large/").text


def _post(researcher: httpx.Client, path: str, **form: Any) -> str:
    token = re.findall(r'csrfmiddlewaretoken" value="(\w+)', researcher.get("/password/").text)[0]
    return researcher.post(path, headers={"X-CSRFToken": token}, **form).headers["location"]


@contextmanager
def _beside(home: Path, slug: str) -> Iterator[tuple[httpx.Client, Callable[[str, Callable[[], object]], Row]]]:
    """Gives a researcher, and a function that finds the longest wait of ten walkers while some work is done."""

    async def walk_during(work: Callable[[], object]) -> tuple[float, float]:
        over, people = asyncio.Event(), [Wanderer([site.url], token) for token in tokens]
        for seed, person in enumerate(people):
            await person.begin(seed)
        walking, began = asyncio.gather(*(person.wander(over, 0.2) for person in people)), time.perf_counter()
        await asyncio.to_thread(work)
        took = time.perf_counter() - began
        over.set()
        await walking
        await asyncio.gather(*(person.hang_up() for person in people))
        return took, max(delay for person in people for delay in person.delays)

    def during(what: str, work: Callable[[], object]) -> Row:
        took, longest = asyncio.run(walk_during(work))
        return f"Longest confirmation while {what}", f"{longest:.2f} s, in {took:.0f} s", "0.25 s"

    launch(home, slug)
    with Site("serve", home=home) as site, closing(signed_in(site, home)) as researcher:
        tokens = [join(site.url, slug, f"person-{number}") for number in range(10)]
        yield researcher, during
