"""Serves participants' images on the event loop. Through Django, one image costs as much as fifty do here."""

import asyncio
import os
import re
import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from django.conf import settings
from django.db import Error, connection
from django.http import HttpRequest
from django.http.cookie import parse_cookie

from navstudy.web.participant.panoramas import CACHE_CONTROL, IMAGE_PATH, folders_for
from navstudy.web.relay import Application, Message, Receive, Send

PASS_SECONDS = 10  # access outlasts an erasure, or the end of someone's study, by at most this long
MAX_PASSES = 20_000
ADDRESS = re.compile(rf"/s/(?P<slug>[-\w]+)/{IMAGE_PATH}")
HEADERS = [
    (b"content-type", b"image/webp"),
    (b"cache-control", CACHE_CONTROL.encode()),
    (b"x-content-type-options", b"nosniff"),
]


class Pass(NamedTuple):
    until: float
    folders: "asyncio.Future[frozenset[str]]"


class Tiles:
    """A browser's enrolment is looked up once in a while, not for each image. Whatever is not served here goes on to
    Django, which serves researchers and refuses strangers."""

    def __init__(self, others: Application) -> None:
        self._others, self._root = others, str(settings.PANORAMA_ROOT)
        self._passes: dict[tuple[str, bytes], Pass] = {}
        self._thread = ThreadPoolExecutor(1, "passes")

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        found = scope["method"] == "GET" and ADDRESS.match(scope["path"])
        cookies = found and dict(scope["headers"]).get(b"cookie")
        if found and cookies:
            folders = self._pass(found["slug"], cookies).folders
            # Several requests wait for one answer, so none of them may cancel it.
            allowed = folders.result() if folders.done() else await asyncio.shield(folders)
            if found["folder"] in allowed and (content := self._read(found["folder"], found["name"])):
                headers = [*HEADERS, (b"content-length", b"%d" % len(content))]
                await send({"type": "http.response.start", "status": 200, "headers": headers})
                return await send({"type": "http.response.body", "body": content})
        await self._others(scope, receive, send)

    def _pass(self, slug: str, cookies: bytes) -> Pass:
        old, now = self._passes.get((slug, cookies)), time.monotonic()
        if old and now < old.until:
            return old
        self._passes.pop((slug, cookies), None)
        while self._passes:  # oldest first
            oldest = next(iter(self._passes))
            if len(self._passes) < MAX_PASSES and now < self._passes[oldest].until + PASS_SECONDS:
                break
            del self._passes[oldest]
        before = old.folders.result() if old and old.folders.done() else frozenset()
        looked_up = asyncio.get_running_loop().run_in_executor(self._thread, _look_up, slug, cookies, before)
        self._passes[slug, cookies] = new = Pass(now + PASS_SECONDS, looked_up)
        return new

    def _read(self, folder: str, name: str) -> bytes:
        """A tile is small and usually in the system's cache, so a thread would cost more than the reading does."""
        try:
            descriptor = os.open(f"{self._root}/{folder}/{name}.webp", os.O_RDONLY)
        except OSError:
            return b""
        try:
            return os.read(descriptor, os.fstat(descriptor).st_size)
        finally:
            os.close(descriptor)


def _look_up(slug: str, cookies: bytes, before: frozenset[str]) -> frozenset[str]:
    """While the database is away, people who were walking keep their pictures."""
    request = HttpRequest()
    request.COOKIES = parse_cookie(cookies.decode("latin-1"))
    try:
        return folders_for(request, slug)
    except Error:
        connection.close()
        return before
