"""Passes requests and sockets to an application in another process, as pickled ASGI messages on a Unix socket.

The socket lies in a folder that only the site's own user can open.
"""

import asyncio
import logging
import pickle
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from typing import Any

log = logging.getLogger(__name__)

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Application = Callable[[Message, Receive, Send], Awaitable[None]]

INTERRUPTED = b"The page was interrupted, perhaps for lack of memory. Participants are not affected. Try again.\n"


class Pipe:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer

    async def read(self) -> Message | None:
        """None at the end."""
        try:
            size = int.from_bytes(await self._reader.readexactly(4))
            return pickle.loads(await self._reader.readexactly(size))
        except asyncio.IncompleteReadError, ConnectionError:
            return None

    async def write(self, message: Message | None) -> None:
        """As in any ASGI server, what is sent after the other side has gone is dropped."""
        if not self._writer.is_closing():
            content = pickle.dumps(message)
            self._writer.write(len(content).to_bytes(4) + content)
            with suppress(ConnectionError):
                await self._writer.drain()

    def close(self) -> None:
        self._writer.close()


async def relay(pipe: Pipe, scope: Message, receive: Receive, send: Send) -> None:
    async def pass_requests() -> None:
        while not (message := await receive())["type"].endswith(".disconnect"):
            await pipe.write(message)
        pipe.close()

    with closing(pipe):
        await pipe.write(scope)
        requests, last = asyncio.create_task(pass_requests()), ""
        try:
            with suppress(OSError):  # a socket's browser has gone
                while message := await pipe.read():
                    await send(message)
                    last = message["type"]
            waiting = not requests.done()
        finally:
            requests.cancel()
    if waiting and scope["type"] == "websocket" and last != "websocket.close":
        await send({"type": "websocket.close"})
    elif waiting and not last:
        await send({"type": "http.response.start", "status": 502, "headers": [(b"content-type", b"text/plain")]})
        await send({"type": "http.response.body", "body": INTERRUPTED})


async def answer(application: Application, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """The other end of `relay`."""

    async def receive() -> Message:
        return await pipe.read() or {"type": f"{scope['type']}.disconnect", "code": 1001}  # type: ignore[index]

    with closing(Pipe(reader, writer)) as pipe:
        if scope := await pipe.read():
            try:
                await application(scope, receive, pipe.write)
            except Exception:
                log.exception("A request failed")
        await pipe.write(None)
        # Closing with part of an upload unread would reset the connection before the answer had been taken.
        while await pipe.read():
            pass
