"""Sharing SQLite's one write lock, which every confirmation needs. PostgreSQL locks rows, and needs none of this."""

import gc
import math
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import batched, islice
from typing import Any

from django.db import OperationalError, connection, connections, transaction
from django.db.models import Model, QuerySet

PATIENCE_SECONDS = 30
ROWS_A_TURN, BYTES_A_TURN = 1000, 1 << 20
CREATIONS_A_TURN, DELETIONS_A_TURN, PEOPLE_A_TURN = 100, 500, 10  # a person brings their trials and events
WORK_SECONDS = 0.04
REST_SECONDS = 0.03  # a process that waits for the lock looks for it again at least this often, at first

_turn, _next_in_line = threading.Lock(), threading.Lock()


@contextmanager
def in_turn(*, urgent: bool = False, flushed: bool = True) -> Iterator[None]:
    """A transaction that queues behind this process's others. An urgent one waits for at most two that are not.

    SQLite makes a waiting writer sleep for longer and longer, so beside the recorder one could wait for seconds.

    One that is not `flushed` does not wait for the disk while it holds the lock. It survives the death of the process
    at once, and a power cut from the next flushed commit on, so before any event that depends on it is confirmed.
    """
    with ExitStack() as stack:
        if _has_one_lock() and not connection.in_atomic_block:
            for lock in [_turn] if urgent else [_next_in_line, _turn]:
                if not lock.acquire(timeout=PATIENCE_SECONDS):
                    raise OperationalError("database is locked")
                stack.callback(lock.release)
            if not flushed:
                _synchronous("NORMAL")
                stack.callback(_synchronous, "FULL")
        with transaction.atomic():
            yield


def _synchronous(level: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(f"PRAGMA synchronous={level}")


class Turns:
    """Calling it gives one of many short transactions, between which others get the lock.

    None is flushed, so the work must end with an ordinary commit.
    """

    def __init__(self) -> None:
        self._held, self._free_since = 0.0, -math.inf

    @contextmanager
    def __call__(self) -> Iterator[None]:
        rested = time.monotonic() - self._free_since
        if rested >= REST_SECONDS or self._held > WORK_SECONDS:
            if _has_one_lock() and not connection.in_atomic_block:
                time.sleep(max(0, REST_SECONDS - rested))
            self._held = 0
        began = time.monotonic()
        with _without_collections(), in_turn(flushed=False):
            yield
        self._free_since = time.monotonic()
        self._held += self._free_since - began


@contextmanager
def _without_collections() -> Iterator[None]:
    """With a large file in memory, one garbage collection takes most of a second."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def insert_in_turns(model: type[Model], rows: Iterable[Model], owner: QuerySet[Any] | None = None) -> None:
    """The caller must keep unfinished work out of sight. Unlike `create_in_turns`, it gives the rows no ids.

    `owner` is the row that is locked by whoever deletes them, so that no deletion misses a turn that is under way.
    """
    if not _has_one_lock():
        for part in batched(rows, ROWS_A_TURN, strict=False):
            with transaction.atomic():
                if owner is not None:
                    list(owner.select_for_update(no_key=True).values_list("id"))
                model._base_manager.bulk_create(part)
        return
    fields, quote = [field for field in model._meta.concrete_fields if not field.primary_key], connection.ops.quote_name
    columns, blanks = ", ".join(quote(field.column or "") for field in fields), ", ".join(["%s"] * len(fields))
    # Most of the work is making the values, and `bulk_create` would do that while it holds the lock.
    database = connections["default"]
    values = ([field.get_db_prep_save(field.pre_save(row, True), database) for field in fields] for row in rows)
    execute_in_turns(f"INSERT INTO {quote(model._meta.db_table)} ({columns}) VALUES ({blanks})", values)


def create_in_turns(model: type[Model], rows: Iterable[Model]) -> None:
    turn = Turns()
    for part in batched(rows, CREATIONS_A_TURN, strict=False):
        with turn():
            model._base_manager.bulk_create(part)


def execute_in_turns(statement: str, rows: Iterable[Sequence[Any]]) -> None:
    rows, turn = iter(rows), Turns()
    while True:
        part, size = [], 0
        for row in islice(rows, ROWS_A_TURN):
            part.append(row)
            if (size := size + sum(len(value) for value in row if isinstance(value, str))) > BYTES_A_TURN:
                break
        if not part:
            return
        with turn(), connection.cursor() as cursor:
            cursor.executemany(statement, part)


def delete_in_turns(rows: QuerySet[Any], at_once: int = DELETIONS_A_TURN, until: float = math.inf) -> bool:
    """With any that are added meanwhile. Says whether it finished before the monotonic time `until`."""
    turn = Turns()
    while ids := list(rows.order_by().values_list("id", flat=True)):
        for part in batched(ids, at_once, strict=False):
            if time.monotonic() > until:
                return False
            with turn():
                chosen = rows.model._base_manager.filter(id__in=part)
                if not _has_one_lock():  # waits for a turn of `insert_in_turns` whose owner is among them
                    list(chosen.select_for_update().values_list("id"))
                chosen.delete()
    return True


def _has_one_lock() -> bool:
    return connection.vendor == "sqlite"
