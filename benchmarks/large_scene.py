"""The first participant in a scene of 5,000 viewpoints, on a server that has already run a small study."""

import asyncio
import itertools
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import httpx
from PIL import Image

from benchmarks.crowd import Wanderer, join
from benchmarks.inputs import Row, launch_study
from tests.support.commands import Site, run

STUDY = 'routes_per_participant = 1\n[[conditions]]\nname = "plain"'


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        home = Path(name, "home")
        for scan, width in (("small", 1), ("large", 100)):
            run("import_scenes", _lattice(Path(name, scan), width, 50), home=home)
            task = {"path_id": 1, "scan": scan, "heading": 0, "instructions": ["Walk ahead."]}
            launch_study(home, scan, [task | {"path": [f"0-{y}" for y in range(7)]}], STUDY)
        with Site("serve", "--no-worker", home=home) as site:
            asyncio.run(_first_trial(site.url, "small"))
            began, scored, graph = asyncio.run(_first_trial(site.url, "large"))
            size = httpx.get(site.url + graph).num_bytes_downloaded
    yield "First trial in a scene of 5,000 viewpoints, until it and its graph have come", f"{began:.2f} s", "no stall"
    yield "Scoring its walk", f"{scored:.2f} s", "no stall"
    yield "Its graph, sent once", f"{size / 1000:.0f} KB", ""


def _lattice(folder: Path, width: int, depth: int) -> Path:
    """Every viewpoint has the same tiny photo, so the graph compresses better than a real one would."""
    folder.mkdir()
    Image.new("RGB", (256, 128)).save(folder / "photo.png")
    lines = ["viewpoint,image,x,y,z,heading_degrees,links"]
    for x, y in itertools.product(range(width), range(depth)):
        links = [f"{a}-{b}" for a, b in ((x + 1, y), (x, y + 1)) if a < width and b < depth]
        lines.append(f"{x}-{y},photo.png,{2 * x},{2 * y},1.5,0,{' '.join(links)}")
    (folder / "viewpoints.csv").write_text("\n".join(lines))
    return folder


async def _first_trial(site: str, slug: str) -> tuple[float, float, str]:
    person, start = Wanderer([site], join(site, slug, "first")), time.perf_counter()
    await person.begin(0)
    began = time.perf_counter() - start
    await person.log({"kind": "stop"})
    await person.hang_up()
    return began, person.delays[-1], person.state["graph"]
