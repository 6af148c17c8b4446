"""Scripted participants who load the server as browsers do: pages, scripts, images and a socket.

One walker in Chromium fetches about 300 images a minute, and logs about 600 samples of where they look.
"""

import asyncio
import random
import re
import time
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

import httptools
import orjson

from benchmarks.crowd import Wanderer

CONNECTIONS = 6  # a browser's, to one host
IMAGES_A_VIEW = 20  # a preview, and the tiles that come into view
SECONDS_A_VIEW = 4
SAMPLES_A_SECOND = 10
PATIENCE_SECONDS = 20  # the viewer's own, for an image


@dataclass
class Response:
    status: int = 0
    headers: list[tuple[bytes, bytes]] = field(default_factory=list)
    body: list[bytes] = field(default_factory=list)

    def header(self, name: bytes) -> list[str]:
        return [value.decode() for key, value in self.headers if key.lower() == name]


class Connection(asyncio.Protocol):
    """HTTP/1.1 with little work for each request, because the crowd shares the machine with the server."""

    closed = False

    def connection_made(self, transport: Any) -> None:
        self.transport, self.parser = transport, httptools.HttpResponseParser(self)

    def request(self, message: bytes) -> "asyncio.Future[Response]":
        self.response, self.answer = Response(), asyncio.get_running_loop().create_future()
        self.transport.write(message)
        return self.answer

    def data_received(self, data: bytes) -> None:
        self.parser.feed_data(data)

    def on_header(self, name: bytes, value: bytes) -> None:
        self.response.headers.append((name, value))

    def on_body(self, body: bytes) -> None:
        self.response.body.append(body)

    def on_message_complete(self) -> None:
        self.response.status = self.parser.get_status_code()
        if not self.answer.done():
            self.answer.set_result(self.response)

    def connection_lost(self, error: Exception | None) -> None:
        self.closed = True
        if not self.answer.done():
            self.answer.set_exception(ConnectionError())


class Visitor:
    def __init__(self, site: str, slug: str, number: int) -> None:
        self.site, self.slug, self.number, self.chance = site, slug, number, random.Random(number)
        self.address = urlsplit(site)
        self.cookies: dict[str, str] = {}
        self.idle: list[Connection] = []
        self.fetched: set[str] = set()
        self.first_view: float | None = None  # seconds from agreeing until all of the first view has arrived
        self.images = self.image_bytes = 0
        self.walker = Wanderer([site], "")

    async def take_part(self, until: asyncio.Event) -> None:
        await self.arrive()
        await asyncio.gather(self._look_around(until), self._fetch_views(until))

    async def arrive(self) -> None:
        link = f"/s/{self.slug}/?participant=person-{self.number}"
        form = re.findall(r'csrfmiddlewaretoken" value="(\w+)', await self._page(link))[0]
        agreed = time.perf_counter()
        (personal,) = (await self.fetch(link, f"csrfmiddlewaretoken={form}")).header(b"location")
        self.walker.token = personal.split("/")[2]
        await self._page(personal)
        self.walker.chance = self.chance
        self.walker.state = await self.walker.ask({"type": "claim"})
        self.scene = orjson.loads(b"".join((await self.fetch(self.walker.state["graph"])).body))
        await self.fetch_view()
        self.first_view = time.perf_counter() - agreed

    async def fetch_view(self) -> None:
        at = self.scene[self.walker.state["at"]]
        grid, draw = at["grid"], self.chance.randrange
        names = ["preview", *(f"{draw(6)}-{draw(grid)}-{draw(grid)}" for _ in range(IMAGES_A_VIEW - 1))]
        sizes = await self._fetch_all([f"/s/{self.slug}/panoramas/{at['folder']}/{name}.webp" for name in names])
        self.images, self.image_bytes = self.images + len(sizes), self.image_bytes + sum(sizes)

    async def fetch(self, path: str, form: str = "") -> Response:
        while self.idle and self.idle[-1].closed:
            self.idle.pop()
        if self.idle:
            connection = self.idle.pop()
        else:
            loop = asyncio.get_running_loop()
            _, connection = await loop.create_connection(
                Connection, self.address.hostname or "", self.address.port or 0
            )
        head = f"{'POST' if form else 'GET'} {path} HTTP/1.1\r\nHost: {self.address.netloc}\r\nAccept-Encoding: br\r\n"
        head += f"Cookie: {'; '.join(self.cookies.values())}\r\n"
        if form:
            head += f"Content-Type: application/x-www-form-urlencoded\r\nContent-Length: {len(form)}\r\n"
        response = await connection.request(f"{head}\r\n{form}".encode())
        self.idle.append(connection)
        if response.status >= 400:
            raise ConnectionError(f"{path} answered {response.status}")
        return response

    async def leave(self) -> None:
        for connection in self.idle:
            connection.transport.close()
        await self.walker.hang_up()

    async def _page(self, path: str) -> str:
        response = await self.fetch(path)
        self.cookies |= {line.partition("=")[0]: line.partition(";")[0] for line in response.header(b"set-cookie")}
        html = b"".join(response.body).decode()
        files = set(re.findall(r'(?:src|href)="(/static/[^"]+)"', html)) - self.fetched
        self.fetched |= files
        await self._fetch_all(sorted(files))
        return html

    async def _fetch_all(self, paths: list[str]) -> list[int]:
        sizes: list[int] = []

        async def in_turn() -> None:
            while paths:
                sizes.append(sum(map(len, (await self.fetch(paths.pop(0))).body)))

        async with asyncio.timeout(PATIENCE_SECONDS):
            await asyncio.gather(*(in_turn() for _ in range(min(CONNECTIONS, len(paths)))))
        return sizes

    async def _look_around(self, until: asyncio.Event) -> None:
        """A message each second, of which every fourth is a move."""
        state, second = self.walker.state, 0
        while not until.is_set():
            await asyncio.sleep(1)
            if (second := second + 1) % SECONDS_A_VIEW:
                count = SAMPLES_A_SECOND * SECONDS_A_VIEW // (SECONDS_A_VIEW - 1)
                samples = [[0, round(6 * self.chance.random(), 3), 0, 1.6] for _ in range(count)]
                await self.walker.log({"kind": "look", "samples": samples})
            else:
                state["at"] = self.chance.choice(self.scene[state["at"]]["links"])
                await self.walker.log({"kind": "move", "to": state["at"]})

    async def _fetch_views(self, until: asyncio.Event) -> None:
        due = time.perf_counter()
        while not until.is_set():
            due += SECONDS_A_VIEW
            await asyncio.sleep(max(0, due - time.perf_counter()))
            await self.fetch_view()
