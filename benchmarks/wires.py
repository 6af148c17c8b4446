"""HTTP/1.1 and WebSocket clients with little work for each message, because a crowd shares the machine with the
server, and its own delay would be counted as the server's."""

import asyncio
import os
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import httptools
from websockets.speedups import apply_mask

TEXT, CLOSE, PING, PONG = 1, 8, 9, 10


@dataclass
class Response:
    status: int = 0
    headers: list[tuple[bytes, bytes]] = field(default_factory=list)
    body: bytes = b""

    def header(self, name: bytes) -> list[str]:
        return [value.decode() for key, value in self.headers if key.lower() == name]


class Connection(asyncio.Protocol):
    closed = False

    def connection_made(self, transport: Any) -> None:
        self.transport, self.parser = transport, httptools.HttpResponseParser(self)
        self.then: Callable[[Response], None] | None = None

    def request(self, message: bytes, then: Callable[[Response], None]) -> None:
        """A connection that is lost gives a response with status 0."""
        self.response, self.then = Response(), then
        self.transport.write(message)

    def data_received(self, data: bytes) -> None:
        self.parser.feed_data(data)

    def on_header(self, name: bytes, value: bytes) -> None:
        self.response.headers.append((name, value))

    def on_body(self, body: bytes) -> None:
        self.response.body += body

    def on_message_complete(self) -> None:
        self.response.status = self.parser.get_status_code()
        self._answer()

    def connection_lost(self, error: Exception | None) -> None:
        self.closed = True
        self._answer()

    def _answer(self) -> None:
        if then := self.then:
            response, self.then, self.response = self.response, None, Response()
            then(response)


def exchange(connections: list[Connection], requests: list[bytes]) -> asyncio.Future[list[Response]]:
    """As in a browser, each connection takes the next request when it is free."""
    done, unsent = asyncio.get_running_loop().create_future(), iter(requests)
    responses: list[Response] = []
    for connection in connections:
        _go_on(connection, unsent, len(requests), responses, done)
    return done


def _go_on(
    connection: Connection,
    unsent: Iterator[bytes],
    count: int,
    responses: list[Response],
    done: asyncio.Future[list[Response]],
) -> None:
    def answered(response: Response) -> None:
        responses.append(response)
        if done.done():
            return
        if not 200 <= response.status < 400:
            done.set_exception(ConnectionError(f"a request was answered with {response.status}"))
        elif len(responses) == count:
            done.set_result(responses)
        else:
            _go_on(connection, unsent, count, responses, done)

    if request := next(unsent, None):
        connection.request(request, answered)


class Socket(asyncio.Protocol):
    """One question and one answer at a time, each a single frame."""

    def connection_made(self, transport: Any) -> None:
        self.transport, self.unread, self.open = transport, b"", False

    def handshake(self, head: bytes) -> asyncio.Future[bytes]:
        upgrade = b"Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
        return self._ask(head + upgrade + b"Sec-WebSocket-Key: c2l4dGVlbiBieXRlcyAuLg==\r\n\r\n")

    def ask(self, message: bytes) -> asyncio.Future[bytes]:
        return self._ask(_frame(TEXT, message))

    def _ask(self, content: bytes) -> asyncio.Future[bytes]:
        self.answer = asyncio.get_running_loop().create_future()
        self.transport.write(content)
        return self.answer

    def data_received(self, data: bytes) -> None:
        self.unread += data
        if not self.open and b"\r\n\r\n" in self.unread:
            head, _, self.unread = self.unread.partition(b"\r\n\r\n")
            self.open = head.startswith(b"HTTP/1.1 101")
            self.answer.set_result(head) if self.open else self.transport.close()
        while self.open and len(self.unread) >= 4:
            kind, size, start = self.unread[0] & 15, self.unread[1], 2
            if size == 126:
                size, start = int.from_bytes(self.unread[2:4]), 4
            if len(self.unread) < start + size:
                return
            content, self.unread = self.unread[start : start + size], self.unread[start + size :]
            if kind == PING:
                self.transport.write(_frame(PONG, content))
            elif kind == CLOSE:
                self.transport.close()
            elif not self.answer.done():
                self.answer.set_result(content)

    def connection_lost(self, error: Exception | None) -> None:
        if not self.answer.done():
            self.answer.set_exception(ConnectionError("the socket was closed"))


def _frame(kind: int, content: bytes) -> bytes:
    size, mask = len(content), os.urandom(4)
    head = struct.pack("!BB", 128 | kind, 128 | size) if size < 126 else struct.pack("!BBH", 128 | kind, 254, size)
    return head + mask + apply_mask(content, mask)
