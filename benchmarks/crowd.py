"""Scripted participants for load and fault tests. They join over HTTP and speak the browser's protocol."""

import asyncio
import contextlib
import gzip
import random
import re
import time
from dataclasses import dataclass, field
from typing import Any
from urllib.request import Request, urlopen

import httpx
import orjson
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException

TAB = "scripted-tab"


def join(site: str, slug: str, name: str, transport: httpx.HTTPTransport | None = None) -> str:
    """Read the consent form, agree, and give the personal link's token."""
    browser = httpx.Client(base_url=site, timeout=60, transport=transport or httpx.HTTPTransport(verify=False))
    link = f"/s/{slug}/?participant={name}"
    form = re.search(r'csrfmiddlewaretoken" value="(\w+)', browser.get(link).raise_for_status().text)
    assert form, "the study has no room"
    return browser.post(link, data={"csrfmiddlewaretoken": form[1]}).headers["location"].split("/")[2]


def _graph(url: str) -> list[dict[str, Any]]:
    with urlopen(Request(url, headers={"Accept-Encoding": "gzip"}), timeout=60) as reply:
        return list(orjson.loads(gzip.decompress(reply.read())))


@dataclass
class Wanderer:
    """Walks at random and looks around, one event a message, and repeats a message until it is confirmed."""

    sites: list[str]  # each reconnection picks one
    token: str
    confirmed: list[dict[str, Any]] = field(default_factory=list)
    delays: list[float] = field(default_factory=list)
    reconnections: int = 0
    socket: ClientConnection | None = None

    async def begin(self, seed: int) -> None:
        self.chance = random.Random(seed)
        self.state = await self.ask({"type": "claim"})
        self.state["scene"] = await asyncio.to_thread(_graph, self.sites[0] + self.state["graph"])

    async def wander(self, until: asyncio.Event, pause: float) -> None:
        due = time.perf_counter() + self.chance.random() * pause
        while not until.is_set():
            await asyncio.sleep(max(0, due - time.perf_counter()))
            due = max(due + pause, time.perf_counter())
            if self.chance.random() < 0.4:
                self.state["at"] = self.chance.choice(self.state["scene"][self.state["at"]]["links"])
                await self.log({"kind": "move", "to": self.state["at"]})
            else:
                await self.log({"kind": "look", "samples": [[0, round(6 * self.chance.random(), 3), 0, 1.6]] * 5})

    async def log(self, action: dict[str, Any]) -> None:
        seq = self.state["seq"]
        event, began = action | {"seq": seq, "t": 100 * seq}, time.perf_counter()
        reply = await self.ask({"type": "events", "trial": self.state["number"], "events": [event]})
        assert reply["type"] == "saved", reply
        self.delays.append(time.perf_counter() - began)
        self.confirmed.append(event)
        self.state["seq"] += 1

    async def ask(self, message: dict[str, Any]) -> dict[str, Any]:
        async with asyncio.timeout(120):
            while True:
                with contextlib.suppress(OSError, WebSocketException):
                    if self.socket is None:
                        site = self.chance.choice(self.sites)
                        address = f"{site.replace('http', 'ws', 1)}/p/{self.token}/socket"
                        headers = {"Origin": site}
                        self.socket = await connect(address, additional_headers=headers, proxy=None, ping_interval=None)
                    await self.socket.send(orjson.dumps(message | {"tab": TAB}), text=True)
                    if (reply := orjson.loads(await self.socket.recv()))["type"] != "retry":
                        return dict(reply)
                await self.hang_up()
                self.reconnections += 1
                await asyncio.sleep(0.1 + 0.2 * self.chance.random())

    async def hang_up(self) -> None:
        if self.socket:
            await self.socket.close()
        self.socket = None
