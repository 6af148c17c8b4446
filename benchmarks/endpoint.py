"""Describing routes through an endpoint that takes a second a call, and exporting their views."""

import json
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.inputs import DEMO, Row, seconds
from navcore.formats.scenes import SceneFolder
from navcore.formats.task_writing import task_record
from speaker.routes import sample_routes
from tests.support.chat import ChatServer
from tests.support.commands import run

ROUTES = 200


def slow_reply(text: str) -> str:
    time.sleep(1)
    return "Walk on, and stop."


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, ChatServer(slow_reply) as server:
        home, routes = Path(folder), Path(folder, "routes.json")
        (scene,) = SceneFolder(DEMO).values()
        routes.write_text(json.dumps(list(map(task_record, sample_routes(scene, ROUTES)))))
        speak = ["speak", routes, "--scenes", DEMO, "--endpoint", server.url, "--model", "mock", "--concurrency", 16]
        took = seconds(run, *speak, home=home)
        assert len(server.requests) == ROUTES
        yield f"{ROUTES} routes described at 1 s a call, 16 at once, with no picture cached", f"{took:.1f} s", "30 s"
        took = seconds(run, *speak, home=home)
        yield "The same again", f"{took:.1f} s, {len(server.requests) - ROUTES} calls", "0 calls"
        took = seconds(run, "views", routes, "--scenes", DEMO, "--out", home / "out", home=home)
        yield "`views` from a warm cache, with the command's start", f"{ROUTES / took:.0f} routes a second", "20"
