import asyncio
import json
import threading
from contextlib import contextmanager

import pytest

from benchmarks.crowd import Wanderer, join
from tests.support.commands import run, wait_for
from tests.support.factories import ROUTES, write_json
from tests.support.servers import Postgres, Redis


class Installation:
    """A home of its own with one open study, made by the commands that users type."""

    def __init__(self, folder, grid_folder, **env):
        self.folder, self.env = folder, {"home": folder / "home"} | env
        self.run("import_scenes", grid_folder)
        self.run("import_tasks", write_json(folder / "tasks.json", ROUTES), "--name", "routes")
        self.create_study("crowd", 'tasks = "routes"\nquestions = []\n[[conditions]]\nname = "plain"')

    def run(self, *arguments, **more):
        return run(*arguments, **self.env | more)

    def create_study(self, slug, text):
        (self.folder / f"{slug}.toml").write_text(text)
        self.run("create_study", self.folder / f"{slug}.toml")

    def table(self, name, slug="crowd"):
        self.run("export", slug, "--out", self.folder / "out", "--identified")
        return [json.loads(line) for line in (self.folder / f"out/{name}.jsonl").read_text().splitlines()]

    def stored(self):
        """Each participant's events, in the order that they joined."""
        events = self.table("events")
        people = [json.loads(line) for line in (self.folder / "out/participants.jsonl").read_text().splitlines()]
        return [
            [(event["seq"], event["kind"], event["viewpoint"]) for event in events if event["participant"] == name]
            for name in (person["participant"] for person in people)
        ]

    @contextmanager
    def crowd(self, *sites, size=12):
        """People walk while the body runs. Then each must resume, and what is stored must be what they sent."""
        people = Crowd([site.url for site in sites], size)
        try:
            people.go_on()
            yield people
            people.go_on()
        finally:
            people.finish()
        assert self.stored() == people.sent()


class Crowd:
    def __init__(self, urls, size):
        self.people = [Wanderer(urls, join(urls[n % len(urls)], "crowd", f"person-{n}")) for n in range(size)]
        self.loop, self.over, self.starts = asyncio.new_event_loop(), asyncio.Event(), {}
        threading.Thread(target=self.loop.run_forever, daemon=True).start()
        self.walks = [asyncio.run_coroutine_threadsafe(self._walk(n), self.loop) for n in range(size)]

    async def _walk(self, number):
        person = self.people[number]
        await person.begin(seed=number)
        self.starts[number] = person.state["at"]
        await person.wander(self.over, pause=0.05)
        await person.log({"kind": "stop"})
        await person.hang_up()

    def counts(self):
        return [len(person.confirmed) for person in self.people]

    def go_on(self):
        """Waits until everyone has had more events confirmed."""
        before = self.counts()
        wait_for(lambda: all(now > then + 1 for now, then in zip(self.counts(), before, strict=True)), 90)

    def finish(self):
        self.loop.call_soon_threadsafe(self.over.set)
        for walk in self.walks:
            walk.result(150)
        self.loop.call_soon_threadsafe(self.loop.stop)

    def sent(self):
        logs = []
        for number, person in enumerate(self.people):
            at, log = self.starts[number], []
            for event in person.confirmed:
                at = event.get("to", at)
                log.append((event["seq"], event["kind"], f"at-{at // 4}-{at % 4}"))
            logs.append(log)
        return logs


@pytest.fixture
def on_sqlite(tmp_path, grid_folder):
    return Installation(tmp_path, grid_folder)


@pytest.fixture
def on_postgres(tmp_path, grid_folder):
    postgres, redis = Postgres(), Redis()
    try:
        installation = Installation(tmp_path, grid_folder, **postgres.environment, **redis.environment)
        installation.postgres, installation.redis = postgres, redis
        yield installation
    finally:
        postgres.remove()
        redis.remove()
