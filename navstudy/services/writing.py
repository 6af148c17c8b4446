"""Sharing SQLite's one write lock, which every confirmation needs. PostgreSQL locks rows, and needs none of this."""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from typing import Any, TypeVar

from django.db import OperationalError, connection, connections, transaction
from django.db.models import Model, QuerySet

PATIENCE_SECONDS = 30
ROWS_A_TURN, BYTES_A_TURN = 1000, 1 << 20
DELETIONS_A_TURN, PEOPLE_A_TURN = 500, 10  # a person brings their trials and events
WORK_SECONDS = 0.04
REST_SECONDS = 0.03  # a process that waits for the lock looks for it again at least this often, at first

T = TypeVar("T")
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


def insert_in_turns(model: type[Model], rows: Iterable[Model], owner: QuerySet[Any] | None = None) -> None:
    """Many short transactions, so the caller must keep unfinished work out of sight. The rows are given no ids.

    `owner` is the row that is locked by whoever deletes them, so that no deletion misses a turn that is under way.
    """
    rows = iter(rows)
    if not _has_one_lock():
        while part := list(islice(rows, ROWS_A_TURN)):
            with transaction.atomic():
                if owner is not None:
                    list(owner.select_for_update(no_key=True).values_list("id"))
                model._base_manager.bulk_create(part)
        return
    fields, quote = [field for field in model._meta.concrete_fields if not field.primary_key], connection.ops.quote_name
    columns, blanks = ", ".join(quote(field.column or "") for field in fields), ", ".join(["%s"] * len(fields))
    statement, database = (
        f"INSERT INTO {quote(model._meta.db_table)} ({columns}) VALUES ({blanks})",
        connections["default"],
    )
    free_since = 0.0
    while True:
        # Most of the work is making the values, and `bulk_create` would do that while it holds the lock.
        values, size = [], 0
        for row in islice(rows, ROWS_A_TURN):
            values.append([field.get_db_prep_save(field.pre_save(row, True), database) for field in fields])
            if (size := size + sum(len(value) for value in values[-1] if isinstance(value, str))) > BYTES_A_TURN:
                break
        if not values:
            return
        _rest(free_since)
        with in_turn(), connection.cursor() as cursor:
            cursor.executemany(statement, values)
        free_since = time.monotonic()


def in_turns(items: Iterable[T]) -> Iterator[T]:
    """For a loop with a transaction in each round: others get the lock between them."""
    rested = time.monotonic()
    for item in items:
        if time.monotonic() - rested > WORK_SECONDS:
            _rest(time.monotonic())
            rested = time.monotonic()
        yield item


def delete_in_turns(rows: QuerySet[Any], at_once: int = DELETIONS_A_TURN) -> None:
    ids = list(rows.order_by().values_list("id", flat=True))
    for first in in_turns(range(0, len(ids), at_once)):
        rows.model._base_manager.filter(id__in=ids[first : first + at_once]).delete()


def _rest(free_since: float) -> None:
    if _has_one_lock() and not connection.in_atomic_block:
        time.sleep(max(0, free_since + REST_SECONDS - time.monotonic()))


def _has_one_lock() -> bool:
    return connection.vendor == "sqlite"
