"""Nine in ten requests are for an image, and most of what one costs is making an ASGI request of it."""

import re
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from navstudy.web.participant.tiles import HEADERS, Tiles

# One whole request and nothing else, with no header that gives it a body or changes what becomes of the connection.
PLAIN_GET = re.compile(
    rb"GET (?P<path>/s/[-\w/.]+) HTTP/1\.1\r\n(?:"
    rb"(?i:cookie): (?P<cookies>[^\r\n]*)\r\n"
    rb"|(?i:connection: keep-alive)\r\n"
    rb"|(?!(?i:cookie|connection|content-length|transfer-encoding|upgrade|expect):)[-\w]+: [^\r\n]*\r\n"
    rb")*\r\n"
)
HEAD = b"HTTP/1.1 200 OK\r\n" + b"".join(b"%s: %s\r\n" % header for header in HEADERS)


class TileProtocol(HttpToolsProtocol):
    """Answers at once when an idle connection asks for an image that `tiles` has ready. Uvicorn does all else."""

    def __init__(self, tiles: Tiles, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._tiles, self._within_request, self._timed_at = tiles, False, 0.0

    def data_received(self, data: bytes) -> None:  # type: ignore[override]
        busy = self._within_request or self.flow.write_paused or (self.cycle and not self.cycle.response_complete)
        request = None if busy else PLAIN_GET.fullmatch(data)
        if request and (content := self._tiles.ready(request["path"].decode(), request["cookies"])):
            self.transport.write(b"%scontent-length: %d\r\n\r\n%s" % (HEAD, len(content), content))
            if (now := self.loop.time()) > self._timed_at + 1:  # starts the wait for an idle connection's end anew
                self._timed_at = now
                self.on_response_complete()
        else:
            super().data_received(data)

    def on_message_begin(self) -> None:
        self._within_request = True
        super().on_message_begin()

    def on_message_complete(self) -> None:
        self._within_request = False
        super().on_message_complete()
