"""Scripted participants who load the server as browsers do: pages, scripts, images and a socket.

One walker in Chromium fetches about 300 images a minute, and logs about 600 samples of where they look.
"""

import asyncio
import gzip
import random
import re
import time
from collections.abc import Callable
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import orjson

from benchmarks.crowd import TAB
from benchmarks.wires import Connection, Response, Socket, exchange
from navcore.tiles import tile_names

CONNECTIONS = 6  # a browser's, to one host
IMAGES_A_VIEW = 20  # a preview, and the tiles that come into view
SECONDS_A_VIEW = 4
SAMPLES_A_SECOND = 10
BROWSER = (  # what Chromium says with each request
    'Connection: keep-alive\r\nsec-ch-ua-platform: "Linux"\r\nUser-Agent: Mozilla/5.0 (X11; Linux x86_64) '
    "AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36\r\n"
    'sec-ch-ua: "Not=A?Brand";v="24", "Chromium";v="140"\r\nsec-ch-ua-mobile: ?0\r\nAccept: */*\r\n'
    "Sec-Fetch-Site: same-origin\r\nSec-Fetch-Mode: cors\r\nSec-Fetch-Dest: empty\r\n"
    "Accept-Encoding: gzip, deflate, br, zstd\r\nAccept-Language: en-US,en;q=0.9\r\n"
)


class Visitor:
    def __init__(self, site: str, slug: str, number: int) -> None:
        self.site, self.slug, self.number, self.chance = site, slug, number, random.Random(number)
        self.address = urlsplit(site)
        self.cookies: dict[str, str] = {}
        self.headers = f"Host: {self.address.netloc}\r\n{BROWSER}"
        self.connections: list[Connection] = []
        self.socket: Socket | None = None
        self.fetched: set[str] = set()
        self.first_view: float | None = None  # seconds from agreeing until all of the first view has arrived
        self.delays: list[float] = []  # of its confirmations
        self.images = self.image_bytes = 0

    async def take_part(self, until: asyncio.Event) -> None:
        await self.arrive()
        await asyncio.gather(self._look_around(until), self._fetch_views(until))

    async def arrive(self) -> None:
        link = f"/s/{self.slug}/?participant=person-{self.number}"
        form = "csrfmiddlewaretoken=" + re.findall(r'csrfmiddlewaretoken" value="(\w+)', await self._page(link))[0]
        agreed = time.perf_counter()
        posted = f"Content-Type: application/x-www-form-urlencoded\r\nContent-Length: {len(form)}\r\n\r\n{form}"
        (joined,) = await self._exchange([f"POST {link} HTTP/1.1\r\n{self.headers}{posted}".encode()])
        (personal,) = joined.header(b"location")
        await self._page(personal)
        self.socket = await self._connect(Socket)
        head = f"GET {personal}socket HTTP/1.1\r\nHost: {self.address.netloc}\r\nOrigin: {self.site}\r\n"
        await self.socket.handshake(head.encode())
        self.state = await self._ask({"type": "claim"})
        (graph,) = await self._get([self.state["graph"]])
        self.scene = orjson.loads(gzip.decompress(graph.body))
        await self.fetch_view()
        self.first_view = time.perf_counter() - agreed

    async def fetch_view(self) -> None:
        at = self.scene[self.state["at"]]
        names = ["preview.webp", *self.chance.choices(_tile_names(at["grid"]), k=IMAGES_A_VIEW - 1)]
        images = await self._get([f"/s/{self.slug}/panoramas/{at['folder']}/{name}" for name in names])
        self.images += len(images)
        self.image_bytes += sum(len(image.body) for image in images)

    def leave(self) -> None:
        for wire in filter(None, [*self.connections, self.socket]):
            wire.transport.close()

    async def _page(self, path: str) -> str:
        (response,) = await self._get([path])
        self.cookies |= {line.partition("=")[0]: line.partition(";")[0] for line in response.header(b"set-cookie")}
        self.headers = f"Host: {self.address.netloc}\r\n{BROWSER}Referer: {self.site}{path}\r\n"
        self.headers += f"Cookie: {'; '.join(self.cookies.values())}\r\n"
        html = response.body.decode()
        if files := set(re.findall(r'(?:src|href)="(/static/[^"]+)"', html)) - self.fetched:
            self.fetched |= files
            await self._get(sorted(files))
        return html

    async def _get(self, paths: list[str]) -> list[Response]:
        return await self._exchange([f"GET {path} HTTP/1.1\r\n{self.headers}\r\n".encode() for path in paths])

    async def _exchange(self, requests: list[bytes]) -> list[Response]:
        self.connections = [connection for connection in self.connections if not connection.closed]
        if (lacking := min(CONNECTIONS, len(requests)) - len(self.connections)) > 0:
            self.connections += await asyncio.gather(*(self._connect(Connection) for _ in range(lacking)))
        return await exchange(self.connections, requests)

    async def _connect[P: asyncio.Protocol](self, protocol: Callable[[], P]) -> P:
        loop = asyncio.get_running_loop()
        return (await loop.create_connection(protocol, self.address.hostname or "", self.address.port or 0))[1]

    async def _ask(self, message: dict[str, Any]) -> dict[str, Any]:
        assert self.socket
        return dict(orjson.loads(await self.socket.ask(orjson.dumps(message | {"tab": TAB}))))

    async def _look_around(self, until: asyncio.Event) -> None:
        """A message each second, of which every fourth is a move."""
        state, count = self.state, SAMPLES_A_SECOND * SECONDS_A_VIEW // (SECONDS_A_VIEW - 1)
        looks = [[0, round(6 * self.chance.random(), 3), 0, 1.6] for _ in range(count)]
        while not until.is_set():
            await asyncio.sleep(1)
            seq, state["seq"] = state["seq"], state["seq"] + 1
            event = {"seq": seq, "t": 1000 * seq, "kind": "look", "samples": looks}
            if seq % SECONDS_A_VIEW == SECONDS_A_VIEW - 1:
                state["at"] = self.chance.choice(self.scene[state["at"]]["links"])
                event = {"seq": seq, "t": 1000 * seq, "kind": "move", "to": state["at"]}
            began = time.perf_counter()
            reply = await self._ask({"type": "events", "trial": state["number"], "events": [event]})
            self.delays.append(time.perf_counter() - began)
            assert reply["type"] == "saved", reply

    async def _fetch_views(self, until: asyncio.Event) -> None:
        due = time.perf_counter()
        while not until.is_set():
            due += SECONDS_A_VIEW
            await asyncio.sleep(max(0, due - time.perf_counter()))
            await self.fetch_view()


_tile_names = cache(tile_names)
