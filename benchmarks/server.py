"""One web process on SQLite with its default settings. The scripted crowd runs on the same machine."""

import asyncio
import gc
import json
import re
import resource
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import httpx
import numpy as np
import psutil
import uvloop
from websockets.asyncio.client import connect

from benchmarks import otree_peer
from benchmarks.crowd import Wanderer, join
from benchmarks.inputs import DEMO, Row, launch_study
from benchmarks.visitors import Visitor
from tests.support.commands import Site, run

CONDITIONS = "".join(f'[[conditions]]\nname = "c{n}"\nhighlights = "gold"\nsuggestions = true\n' for n in range(5))
SECONDS = 10
TILE_BYTES = 20_000
PEOPLE, JOINING_SECONDS, STAYING_SECONDS = 1000, 50, 6


def measure() -> Iterator[Row]:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 10 * PEOPLE), most_files))
    with tempfile.TemporaryDirectory() as name:
        run("import_scenes", DEMO, home=(home := Path(name, "home")))
        weigh_down(home)
        yield from tiles(home)
        for size in (PEOPLE // 2, 3 * PEOPLE // 4, PEOPLE):
            yield from crowd(home, size)
        rate = events_each_second(home)
        yield "Confirmed events a second, 200 sockets, one event a message", f"{rate:,.0f}", "2,000"
        peer = otree_peer.confirmed_each_second(Path(name, "otree"), 200, SECONDS)
        yield "Against a minimal oTree live page", f"{rate / peer:.0f} times its {peer:.0f} a second", "20 times"


def weigh_down(home: Path) -> None:
    """The demo's rendered tiles have 5 KB, and a photograph's about 20. The server never looks inside one."""
    for tile in home.glob("panoramas/*/*.webp"):
        tile.write_bytes(tile.read_bytes()[:TILE_BYTES].ljust(TILE_BYTES))


def launch(home: Path, slug: str) -> None:
    launch_study(home, slug, json.loads((DEMO / "tasks.json").read_text())[:20], f"quota = {PEOPLE}\n{CONDITIONS}")


def signed_in(site: Site, home: Path) -> httpx.Client:
    researcher = httpx.Client(base_url=site.url, timeout=300)
    researcher.get(run("sign_in", "bench", "--admin", "--port", site.port, home=home).stdout.strip())
    return researcher


def cpu_seconds(site: Site) -> float:
    return sum(psutil.Process(site.process.pid).cpu_times()[:2])


def peak_megabytes(pid: int) -> float:
    return int(re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def tiles(home: Path) -> Iterator[Row]:
    async def fetch_for_a_while(site: Site) -> tuple[float, float]:
        people = [Visitor(site.url, "tiles", number) for number in range(10)]
        await asyncio.gather(*(person.arrive() for person in people))
        first, began, end = sum(person.images for person in people), cpu_seconds(site), time.monotonic() + 4
        while time.monotonic() < end:
            await asyncio.gather(*(person.fetch_view() for person in people))
        images, spent = sum(person.images for person in people), cpu_seconds(site) - began
        for person in people:
            person.leave()
        return (images - first) / spent, sum(person.image_bytes for person in people) / images

    launch(home, "tiles")
    with Site("serve", "--no-worker", home=home) as site:
        rate, size = uvloop.run(fetch_for_a_while(site))
    yield f"Tiles of {size / 1000:.0f} KB for each of the server's CPU-seconds", f"{rate:,.0f}", "10,000"


def crowd(home: Path, size: int) -> Iterator[Row]:
    launch(home, slug := f"crowd-{size}")
    with Site("serve", "--no-worker", home=home) as site:
        people, researcher = [Visitor(site.url, slug, number) for number in range(size)], signed_in(site, home)
        gc.disable()  # a collection in this process would be counted as the server's delay
        began = cpu_seconds(site), time.process_time()
        failures, lags = uvloop.run(_gather(people, site.url, researcher))
        spent = f"{cpu_seconds(site) - began[0]:.0f}, {time.process_time() - began[1]:.0f}"
        gc.enable()
        own = peak_megabytes(site.process.pid)
        others = sum(peak_megabytes(child.pid) for child in psutil.Process(site.process.pid).children())
        run("export", slug, "--no-logs", "--out", home / "out", home=home)
    arms = Counter(json.loads(line)["condition"] for line in (home / "out/participants.jsonl").open())
    what = f"{size:,} join in {JOINING_SECONDS} s and walk, with images and the monitor open"
    yield f"{what}: failed; arms", f"{failures}; {sorted(arms.values())}", "none; balanced"
    views = [person.first_view for person in people if person.first_view]
    delays = [delay for person in people for delay in person.delays]
    for name, seconds, target in (
        ("first view", views, "p99 under 500 ms"),
        ("confirmation", delays, "p99 under 50 ms"),
        ("the crowd's own lateness, which those include", lags, ""),
    ):
        p50, p99 = 1000 * np.percentile(seconds, [50, 99])
        yield f"... {name}, median / p99 of {len(seconds):,}", f"{p50:.0f} / {p99:.0f} ms", target
    yield f"... CPU-seconds for {sum(person.images for person in people):,} images: server, crowd", spent, ""
    yield "... peak memory: participants' process + researchers'", f"{own:.0f} + {others:.0f} MB", "under 300 MB"


async def _gather(people: list[Visitor], url: str, researcher: httpx.Client) -> tuple[int, list[float]]:
    """How many met an error or were still waiting when time was up, and how late this process's timers were."""
    over, lags = asyncio.Event(), []

    async def come(person: Visitor) -> None:
        await asyncio.sleep(JOINING_SECONDS * person.chance.random())
        await person.take_part(over)

    headers = {"Origin": url, "Cookie": f"sessionid={researcher.cookies['sessionid']}"}
    address = f"ws{url[4:]}/studies/{people[0].slug}/monitor/socket"
    async with connect(address, additional_headers=headers, proxy=None, max_queue=None) as monitor:
        assert "Walking now" in str(await monitor.recv())
        visits = [asyncio.create_task(come(person)) for person in people]
        end = time.perf_counter() + JOINING_SECONDS + STAYING_SECONDS
        while (now := time.perf_counter()) < end:
            await asyncio.sleep(0.05)
            lags.append(max(0, time.perf_counter() - now - 0.05))
        over.set()
        done, waiting = await asyncio.wait(visits, timeout=6)
    for visit in waiting:
        visit.cancel()
    for person in people:
        person.leave()
    return len(waiting) + sum(visit.exception() is not None for visit in done), lags


def events_each_second(home: Path) -> float:
    async def as_fast_as_they_can(people: list[Wanderer]) -> int:
        over = asyncio.Event()
        for seed, person in enumerate(people):
            await person.begin(seed)
        running = asyncio.gather(*(person.wander(over, 0) for person in people))
        await asyncio.sleep(SECONDS)
        confirmed = sum(len(person.delays) for person in people)
        over.set()
        await running
        await asyncio.gather(*(person.hang_up() for person in people))
        return confirmed

    launch(home, "events")
    with Site("serve", "--no-worker", home=home) as site, httpx.HTTPTransport() as transport:
        people = [Wanderer([site.url], join(site.url, "events", f"person-{n}", transport)) for n in range(200)]
        return asyncio.run(as_fast_as_they_can(people)) / SECONDS
