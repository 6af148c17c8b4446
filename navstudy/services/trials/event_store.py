"""The few statements that run for every event. They are plain SQL, because building them with the ORM costs several
times what running them does.

Rows go many to a statement, and come back as one JSON value. Python gives up the GIL for every row that it writes and
every column that it reads, and in a crowd it then waits to get it back.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import batched
from typing import Any, NamedTuple

import orjson
from django.db import connection

from navstudy.services.writing import execute_in_turns

ROWS_A_STATEMENT = 50
_INSERT = "INSERT INTO navstudy_event (trial_id, seq, kind, t, data, received_at) VALUES "
_ROW = "(%s, %s, %s, %s, %s, %s)"


class EventRow(NamedTuple):
    trial_id: int
    seq: int
    kind: str
    t: int | None
    data: dict[str, Any]


@dataclass
class OpenTrial:
    id: int
    participant_id: int
    stimulus_id: int
    number: int
    progress: dict[str, Any]
    is_new: bool  # it had no events before this transaction


def lock_participants(ids: Collection[int]) -> dict[int, tuple[str, str]]:
    """Each one's tab and status, held until the transaction ends. SQLite's transaction already holds everything."""
    lock = " FOR NO KEY UPDATE" if connection.vendor == "postgresql" else ""
    rows = _select(
        "id, tab, status", f"SELECT id, tab, status FROM navstudy_participant WHERE id IN ({{}}) ORDER BY id{lock}", ids
    )
    return {pk: (tab, status) for pk, tab, status in rows}


def set_tab(participant_id: int, tab: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute("UPDATE navstudy_participant SET tab = %s WHERE id = %s", [tab, participant_id])


def open_trials(participant_ids: Collection[int]) -> dict[int, OpenTrial]:
    """Each participant's first unfinished trial."""
    statement = """
        SELECT id, participant_id, stimulus_id, number, CAST(progress AS text) AS progress
        FROM navstudy_trial WHERE id IN (
            SELECT (SELECT id FROM navstudy_trial WHERE participant_id = p.id AND NOT finished ORDER BY number LIMIT 1)
            FROM navstudy_participant p WHERE p.id IN ({}))"""
    return {
        participant: OpenTrial(pk, participant, stimulus, number, orjson.loads(progress), progress == "{}")
        for pk, participant, stimulus, number, progress in _select(
            "id, participant_id, stimulus_id, number, progress", statement, participant_ids
        )
    }


def append_events(rows: Sequence[EventRow], received_at: datetime | None) -> None:
    stamp = connection.ops.adapt_datetimefield_value(received_at)
    with connection.cursor() as cursor:
        for part in batched(rows, ROWS_A_STATEMENT, strict=False):
            values = [value for row in part for value in _values(row, stamp)]
            cursor.execute(_INSERT + ", ".join([_ROW] * len(part)), values)


def import_events(rows: Iterable[tuple[EventRow, datetime | None]]) -> None:
    """Each with the time when it was received. There may be millions, so they go in many short transactions."""
    adapt = connection.ops.adapt_datetimefield_value
    execute_in_turns(_INSERT + _ROW, (_values(row, adapt(received_at)) for row, received_at in rows))


def _values(row: EventRow, stamp: object) -> tuple:
    return row.trial_id, row.seq, row.kind, row.t, orjson.dumps(row.data).decode(), stamp


def save_progress(trials: Collection[OpenTrial]) -> None:
    json = "jsonb" if connection.vendor == "postgresql" else "text"
    with connection.cursor() as cursor:
        for part in batched(trials, ROWS_A_STATEMENT, strict=False):
            cases, ids = " WHEN %s THEN %s" * len(part), ", ".join(["%s"] * len(part))
            cursor.execute(
                f"UPDATE navstudy_trial SET progress = CAST(CASE id{cases} END AS {json}) WHERE id IN ({ids})",
                [value for trial in part for value in (trial.id, orjson.dumps(trial.progress).decode())]
                + [trial.id for trial in part],
            )


def _select(columns: str, statement: str, ids: Collection[int]) -> list[list[Any]]:
    if not ids:
        return []
    rows = "json_agg(json_build_array({}))" if connection.vendor == "postgresql" else "json_group_array(json_array({}))"
    found = statement.format(", ".join(["%s"] * len(ids)))
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT CAST({rows.format(columns)} AS text) FROM ({found}) AS found", list(ids))
        return list(orjson.loads(cursor.fetchone()[0] or "[]"))
