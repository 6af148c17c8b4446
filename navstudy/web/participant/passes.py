"""Which images each browser may fetch. Enrolment is looked up once in a while, not for each image."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from django.db import Error, connection
from django.http import HttpRequest
from django.http.cookie import parse_cookie

from navstudy.web.participant.cookies import all_tokens
from navstudy.web.participant.panoramas import folders_for

PASS_SECONDS = 10  # access outlasts an erasure, or the end of someone's study, by at most this long
RENEWAL_SECONDS = 4
IDLE_SECONDS = 30
MAX_PASSES = 20_000


@dataclass
class Pass:
    slug: str
    tokens: list[str]
    used: float
    until: float = 0
    folders: frozenset[str] = frozenset()
    look_up: asyncio.Task[None] | None = None


class Passes:
    """All that are in use are renewed together before they expire, so only a newcomer waits for the database."""

    def __init__(self) -> None:
        self._passes: dict[tuple[str, bytes], Pass] = {}
        self._thread = ThreadPoolExecutor(1, "passes")
        self._renewal: asyncio.Task[None] | None = None
        self._renewed = 0.0

    def known(self, slug: str, cookies: bytes) -> frozenset[str] | None:
        """None if the database must be asked first."""
        now = time.monotonic()
        if now > self._renewed + RENEWAL_SECONDS and (self._renewal is None or self._renewal.done()):
            self._passes = {key: each for key, each in self._passes.items() if now < each.used + IDLE_SECONDS}
            self._renewed, self._renewal = now, asyncio.create_task(self._renew(list(self._passes.values())))
        if found := self._passes.get((slug, cookies)):
            found.used = now
        return found.folders if found and now < found.until else None

    async def folders(self, slug: str, cookies: bytes) -> frozenset[str]:
        if (known := self.known(slug, cookies)) is not None:
            return known
        if (own := self._passes.get((slug, cookies))) is None:
            request = HttpRequest()
            request.COOKIES = parse_cookie(cookies.decode("latin-1"))
            if not (tokens := all_tokens(request)):
                return frozenset()
            if len(self._passes) >= MAX_PASSES:
                del self._passes[next(iter(self._passes))]
            own = self._passes[slug, cookies] = Pass(slug, tokens, time.monotonic())
        if own.look_up is None or own.look_up.done():
            own.look_up = asyncio.create_task(self._renew([own]))
        await asyncio.shield(own.look_up)  # several requests wait for one answer, so none of them may cancel it
        return own.folders

    async def _renew(self, passes: list[Pass]) -> None:
        until = time.monotonic() + PASS_SECONDS
        found = await asyncio.get_running_loop().run_in_executor(self._thread, _look_up, passes)
        for each, folders in zip(passes, found, strict=True):
            each.folders, each.until = folders, until


def _look_up(passes: list[Pass]) -> list[frozenset[str]]:
    """While the database is away, people who were walking keep their pictures."""
    try:
        return folders_for([(each.slug, each.tokens) for each in passes])
    except Error:
        connection.close()
        return [each.folders for each in passes]
