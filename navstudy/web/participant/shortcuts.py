"""Cheaper ways to answer the requests that every participant makes on arriving."""

import asyncio
import io
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from typing import Any

from a2wsgi.wsgi import build_environ

from navstudy.web.relay import Application, Message, Receive, Send

MAX_FORM_BYTES = 1 << 20
PAGES_AT_ONCE, PATIENCE_SECONDS = 2, 0.1
MAX_REMEMBERED = 200
CONDITIONAL = {b"range", b"if-none-match", b"if-modified-since"}


class WholePages:
    """Participants' forms and pages are small, so each crosses to a thread and back once, whole.

    Streaming them takes four crossings, and lets a slow connection hold a thread. Few run at once, because each
    competes with confirmations for the GIL. But none waits long for the others, which may be asking Prolific.
    """

    def __init__(self, pages: Callable[..., Any], others: Application) -> None:
        self._pages, self._others, self._threads = pages, others, ThreadPoolExecutor(8, "pages")
        self._running = threading.Semaphore(PAGES_AT_ONCE)

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if not scope["path"].startswith(("/s/", "/p/")):
            return await self._others(scope, receive, send)
        body, more = bytearray(), True
        while more and len(body) <= MAX_FORM_BYTES:
            if (message := await receive())["type"] == "http.disconnect":
                return None
            body += message.get("body", b"")
            more = message.get("more_body", False)
        if len(body) > MAX_FORM_BYTES:
            start, content = {"status": 413}, b"The form is larger than the limit of 1 MB."
        else:
            start, content = await asyncio.get_running_loop().run_in_executor(self._threads, self._page, scope, body)
        await send({"type": "http.response.start", **start})
        return await send({"type": "http.response.body", "body": content})

    def _page(self, scope: Any, body: bytearray) -> tuple[Message, bytes]:
        start: Message = {}

        def start_response(status: str, headers: list[tuple[str, str]]) -> None:
            encoded = [(name.lower().encode("latin-1"), value.strip().encode("latin-1")) for name, value in headers]
            start.update(status=int(status[:3]), headers=encoded)

        environ = build_environ(scope, io.BytesIO(body))  # type: ignore[arg-type]
        with ExitStack() as stack:
            if self._running.acquire(timeout=PATIENCE_SECONDS):
                stack.callback(self._running.release)
            return start, b"".join(stack.enter_context(closing(self._pages(environ, start_response))))


class RememberedFiles:
    """Keeps each static file's answer in memory. Reading one anew takes a thread for every few kilobytes."""

    def __init__(self, prefix: str, others: Application) -> None:
        self._prefix, self._others = prefix, others
        self._answers: dict[tuple[str, bytes], list[Message]] = {}

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        if scope["method"] != "GET" or not scope["path"].startswith(self._prefix) or CONDITIONAL & headers.keys():
            return await self._others(scope, receive, send)
        key = scope["path"], headers.get(b"accept-encoding", b"")
        if (answer := self._answers.get(key)) is None:
            sent: list[Message] = []

            async def keep(message: Message) -> None:
                sent.append(message)

            await self._others(scope, receive, keep)
            body = b"".join(message.get("body", b"") for message in sent[1:])
            answer = [sent[0], {"type": "http.response.body", "body": body}]
            if sent[0]["status"] == 200 and len(self._answers) < MAX_REMEMBERED:
                self._answers[key] = answer
        for message in answer:
            await send(message)
        return None
