"""Researchers' pages run in a process of their own, the desk.

Launches, uploads, analyses and calls to Prolific can take seconds, and a thread that is busy for that long holds up
every other thread of a Python process. So the process that confirms participants' events passes them on.
"""

import asyncio
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from django.conf import settings

from navstudy.web.relay import Application, Message, Pipe, Receive, Send, answer, relay

PARTICIPANTS_PATHS = ("/s/", "/p/", "/static/", "/healthz", "/favicon.ico")


class Desk:
    """Started at the first request for it, and again if it has died. Until it is ready, requests wait in its socket."""

    def __init__(self, application: Application) -> None:
        self._application = application
        self._process: subprocess.Popen[bytes] | None = None
        self._address = ""

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["path"].startswith(PARTICIPANTS_PATHS):
            return await self._application(scope, receive, send)
        if not self._address:
            self._start()
        address = self._address
        try:
            streams = await asyncio.open_unix_connection(address)
        except ConnectionError, FileNotFoundError:
            if address == self._address:  # otherwise another request has just started a new one
                self._start()
            streams = await asyncio.open_unix_connection(self._address)
        return await relay(Pipe(*streams), scope, receive, send)

    def _start(self) -> None:
        self.close()
        self._address = str(Path(tempfile.mkdtemp(prefix="navstudy-"), "desk"))
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(self._address)
            listener.listen(1024)
            self._process = start_child("--desk", str(listener.fileno()), pass_fds=[listener.fileno()])

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()
            shutil.rmtree(Path(self._address).parent, ignore_errors=True)


def run_desk(descriptor: int) -> None:
    import uvloop

    from navstudy.asgi import application

    async def serve() -> None:
        server = await asyncio.start_unix_server(partial(answer, application), sock=socket.socket(fileno=descriptor))
        await server.serve_forever()

    uvloop.run(serve())


def start_child(*arguments: str, **options: Any) -> subprocess.Popen[bytes]:
    """A `worker` command that ends when this process does, and that Ctrl-C does not reach first."""
    command = [sys.executable, "-m", "navstudy", "worker", *arguments, "--parent", str(os.getpid())]
    environment = os.environ | {"NAVSTUDY_HOME": str(settings.HOME)}
    return subprocess.Popen(command, cwd=settings.PACKAGE.parent, env=environment, process_group=0, **options)
