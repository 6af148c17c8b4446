"""Serves participants' images on the event loop. Through Django, one image costs as much as fifty do here."""

import ctypes
import os
import re
from typing import Any

from django.conf import settings

from navstudy.web.participant.panoramas import CACHE_CONTROL, IMAGE_PATH
from navstudy.web.participant.passes import Passes
from navstudy.web.relay import Application, Message, Receive, Send

# Calls through this keep the GIL. Those of `os` give it up, and in a crowd each then waits milliseconds to get it back.
LIBC = ctypes.PyDLL(None)
MAX_BYTES = 1 << 20
ADDRESS = re.compile(rf"/s/(?P<slug>[-\w]+)/{IMAGE_PATH}")
HEADERS = [
    (b"content-type", b"image/webp"),
    (b"cache-control", CACHE_CONTROL.encode()),
    (b"x-content-type-options", b"nosniff"),
]


class Tiles:
    """Whatever is not served here goes on to Django, which serves researchers and refuses strangers."""

    def __init__(self, others: Application) -> None:
        self._others, self._root, self._passes = others, str(settings.PANORAMA_ROOT), Passes()
        self._buffer: Any = ctypes.create_string_buffer(MAX_BYTES)

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        found = scope["method"] == "GET" and ADDRESS.match(scope["path"])
        cookies = found and dict(scope["headers"]).get(b"cookie")
        if found and cookies and (content := self._read(found, await self._passes.folders(found["slug"], cookies))):
            headers = [*HEADERS, (b"content-length", b"%d" % len(content))]
            await send({"type": "http.response.start", "status": 200, "headers": headers})
            return await send({"type": "http.response.body", "body": content})
        return await self._others(scope, receive, send)

    def ready(self, path: str, cookies: bytes | None) -> bytes:
        """The image, if it can be given without waiting for the database."""
        if cookies and (found := ADDRESS.match(path)):
            return self._read(found, self._passes.known(found["slug"], cookies) or frozenset())
        return b""

    def _read(self, address: re.Match[str], allowed: frozenset[str]) -> bytes:
        """A tile is small and usually in the system's cache, so a thread would cost more than the reading does."""
        if address["folder"] not in allowed:
            return b""
        path = os.fsencode(f"{self._root}/{address['folder']}/{address['name']}.webp")
        if (descriptor := LIBC.open(path, os.O_RDONLY | os.O_CLOEXEC)) < 0:
            return b""
        size = LIBC.read(descriptor, self._buffer, ctypes.c_size_t(MAX_BYTES))
        LIBC.close(descriptor)
        return self._buffer[:size] if 0 < size < MAX_BYTES else b""
