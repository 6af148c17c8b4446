import asyncio
import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from django.db import InterfaceError, InternalError, OperationalError, connection

from navstudy.services import health
from navstudy.services.trials.recording import Batch, Reply, record

log = logging.getLogger(__name__)

MAX_GROUP = 400
BUSY_SECONDS = 0.015  # between the starts of commits
RETRY: Reply = {"type": "retry"}
_failing = threading.Event()


class Recorder:
    """Group commit: whatever arrives during one transaction goes into the next, and nobody is answered before theirs
    has committed."""

    def __init__(self) -> None:
        self._waiting: list[tuple[Batch, asyncio.Future[Reply]]] = []
        self._writer: asyncio.Task[None] | None = None
        self._thread = ThreadPoolExecutor(1, "recorder")

    async def save(self, batch: Batch) -> Reply:
        reply: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        self._waiting.append((batch, reply))
        if self._writer is None or self._writer.done():
            self._writer = asyncio.create_task(self._write())
        return await reply

    async def _write(self) -> None:
        while self._waiting:
            group, self._waiting = self._waiting[:MAX_GROUP], self._waiting[MAX_GROUP:]
            batches = [batch for batch, _ in group]
            began = time.monotonic()
            replies = await asyncio.get_running_loop().run_in_executor(self._thread, _commit, batches)
            for (_, future), reply in zip(group, replies, strict=True):
                if not future.done():
                    future.set_result(reply)
            if len(group) > 1 or self._waiting:  # in a crowd, larger groups cost less
                await asyncio.sleep(began + BUSY_SECONDS - time.monotonic())


def _commit(batches: list[Batch]) -> list[Reply]:
    try:
        replies = record(batches)
        if _failing.is_set() and any(
            batch.events for batch in batches
        ):  # a heartbeat writes nothing, so proves nothing
            _failing.clear()
            health.mark(health.NOT_SAVING, 0)
        return replies
    except (OperationalError, InterfaceError, InternalError) as error:
        if not _failing.is_set():
            log.error("The database took no events: %s", str(error).strip())
        _failing.set()
        health.mark(health.NOT_SAVING)
        connection.close()
        return [RETRY] * len(batches)
    except Exception:
        if len(batches) > 1:  # so that one participant's trouble holds up nobody else
            return [reply for batch in batches for reply in _commit([batch])]
        log.exception("The events of participant %s could not be stored", batches[0].participant_id)
        return [RETRY]


recorder = Recorder()
