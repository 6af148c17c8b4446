"""What an event costs the server in CPU time, which other work on the machine changes little. Needs Linux."""

import asyncio
import json
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.crowd import Wanderer, join
from benchmarks.inputs import DEMO, Row, launch_study
from tests.support.commands import Site, run

SOCKETS, SECONDS = 200, 5
FOLLOWING = 'quota = 200\n[[conditions]]\nname = "gold"\nhighlights = "gold"\nsuggestions = true\n'


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        run("import_scenes", DEMO, home=home)
        launch_study(home, "crowd", json.loads((DEMO / "tasks.json").read_text())[:20], FOLLOWING)
        with Site("serve", "--no-worker", home=home) as site:
            people = [Wanderer([site.url], join(site.url, "crowd", f"person-{n}")) for n in range(SOCKETS)]
            rate = asyncio.run(_events_a_cpu_second(people, site.process.pid))
    yield f"Confirmed events for each CPU-second of the server, {SOCKETS} sockets", f"{rate:,.0f}", "90% of 0.1.0's"


async def _events_a_cpu_second(people: list[Wanderer], pid: int) -> float:
    for seed, person in enumerate(people):
        await person.begin(seed)
    over = asyncio.Event()
    running = asyncio.gather(*(person.wander(over, 0) for person in people))
    marks = []
    for seconds in (1, SECONDS):  # the first second holds each trial's first event, which costs more
        await asyncio.sleep(seconds)
        marks.append((sum(len(person.confirmed) for person in people), _cpu_seconds(pid)))
    over.set()
    await running
    await asyncio.gather(*(person.hang_up() for person in people))
    return (marks[1][0] - marks[0][0]) / (marks[1][1] - marks[0][1])


def _cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
