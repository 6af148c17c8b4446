"""One web process on SQLite with its default settings. The scripted crowd runs on the same machine."""

import asyncio
import gc
import json
import re
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
from websockets.asyncio.client import connect

from benchmarks import otree_peer
from benchmarks.crowd import Wanderer, join
from benchmarks.inputs import DEMO, Row, launch_study
from tests.support.commands import Site, run

CONDITIONS = "".join(f'[[conditions]]\nname = "c{n}"\nhighlights = "gold"\nsuggestions = true\n' for n in range(5))
SECONDS = 10


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        home = Path(name, "home")
        run("import_scenes", DEMO, home=home)
        launch_study(home, "crowd", json.loads((DEMO / "tasks.json").read_text())[:20], f"quota = 1000\n{CONDITIONS}")
        with Site("serve", "--no-worker", home=home) as site, httpx.Client(timeout=120) as researcher:
            researcher.get(run("sign_in", "bench", "--admin", "--port", site.port, home=home).stdout.strip())
            tokens, took = _join(site.url, range(500))
            run("export", "crowd", "--out", home / "out", home=home)
            arms = Counter(json.loads(line)["condition"] for line in (home / "out/participants.jsonl").open())
            yield "500 joins, 50 at a time", f"{took:.1f} s; arms of {sorted(arms.values())}", "10 s, balanced"
            tokens += _join(site.url, range(500, 1000))[0]
            gc.disable()  # a collection in this process would be counted as the server's delay
            rate = len(asyncio.run(_crowd(site.url, tokens[:200], pause=0))) / SECONDS
            yield "Confirmed events a second, 200 sockets, one event a message", f"{rate:,.0f}", "2,000"
            delays = asyncio.run(_crowd(site.url, tokens, pause=1, researcher=researcher))
            gc.enable()
            p50, p99 = 1000 * np.percentile(delays, [50, 99])
            what = "1,000 participants at one event a second, monitor open, exports running"
            yield f"{what}: median / p99 confirmation", f"{p50:.0f} / {p99:.0f} ms", "p99 under 100 ms"
            peak = re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{site.process.pid}/status").read_text())[0]
            yield "The web process's peak memory", f"{int(peak) / 1024:.0f} MB", "under 500 MB"
        peer = otree_peer.confirmed_each_second(Path(name, "otree"), 200, SECONDS)
        yield "Against a minimal oTree live page", f"{rate / peer:.0f} times its {peer:.0f} a second", "20 times"


def _join(url: str, numbers: range) -> tuple[list[str], float]:
    start = time.perf_counter()
    with ThreadPoolExecutor(50) as pool, httpx.HTTPTransport() as transport:
        tokens = list(pool.map(lambda number: join(url, "crowd", f"person-{number}", transport), numbers))
    return tokens, time.perf_counter() - start


async def _crowd(url: str, tokens: list[str], pause: float, researcher: httpx.Client | None = None) -> list[float]:
    """The delay of each event that was confirmed within the time."""
    people, over = [Wanderer([url], token) for token in tokens], asyncio.Event()
    for seed, person in enumerate(people):
        await person.begin(seed)
    work = [person.wander(over, pause) for person in people]
    if researcher:
        work += [_watch(url, researcher, over), asyncio.to_thread(_download, url, researcher, over)]
    running = asyncio.gather(*work)
    await asyncio.sleep(SECONDS * (3 if researcher else 1))
    delays = [delay for person in people for delay in person.delays]
    over.set()
    await running
    await asyncio.gather(*(person.hang_up() for person in people))
    return delays


async def _watch(url: str, researcher: httpx.Client, over: asyncio.Event) -> None:
    headers = {"Origin": url, "Cookie": f"sessionid={researcher.cookies['sessionid']}"}
    async with connect(f"ws{url[4:]}/studies/crowd/monitor/socket", additional_headers=headers, proxy=None) as socket:
        assert "Walking now" in str(await socket.recv())
        await over.wait()


def _download(url: str, researcher: httpx.Client, over: asyncio.Event) -> None:
    while not over.is_set():
        assert researcher.get(f"{url}/studies/crowd/export.zip").content.startswith(b"PK")
