"""The files that come from the event log, all written in one pass over it.

Nine events in ten are looks, and 10,000 trials hold six million of their samples. So a look's numbers are never parsed:
their text goes from the stored JSON straight into templates of the lines.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, BinaryIO

import orjson
from django.db import connection

from navstudy.kinds import kind_of
from navstudy.services.export.encoding import csv_lines
from navstudy.services.export.selection import Row, Selection, Table
from navstudy.services.export.trials import KEYS, Staged

STORED_LOG = "records_log.jsonl"
TRAJECTORIES = "trajectories.json"
EVENTS_AT_ONCE = 20_000
StoredEvent = tuple[int, int, int | None, str, str, datetime | None]  # trial, seq, t, kind, data as JSON, received_at

POSE = {
    "viewpoint": "Where the participant stood",
    "heading": "Radians from +y, turning right",
    "elevation": "Radians above the horizon",
}
VIEW_COLUMNS = KEYS | {"ms": "As in events"} | POSE | {"fov": "The horizontal field of view in radians"}


def event_tables(selection: Selection) -> list[Table]:
    """For the codebook and the headers. Their rows come from `write_logs`."""
    own = kind_of(selection.study.config).event_columns
    columns = KEYS | {
        "seq": "The event's place in its trial, from 0",
        "ms": "Milliseconds since the trial began, by the browser's clock",
        "kind": own["kind"],
        **{name: f"{meaning}, after the event" for name, meaning in POSE.items()},
        **own,
        "width": "For show: the viewer's width in CSS pixels",
        "height": "For show: its height",
        "received_at": "When the server stored the event, UTC",
    }
    return [
        Table("events", "The log of every trial, results or not.", columns | selection.mark_column),
        Table(
            "views", "The view's direction, five times a second while it changes.", VIEW_COLUMNS | selection.mark_column
        ),
    ]


def write_logs(selection: Selection, trials: Sequence[Staged], folder: Path, progress: Callable[[int], None]) -> None:
    """The event tables, the log as it is stored, and where people find their own way, the results' trajectories."""
    tables, walks = event_tables(selection), not kind_of(selection.study.config).shows_route
    names = [f"{table.name}.{ending}" for table in tables for ending in ("csv", "jsonl")] + [STORED_LOG]
    with ExitStack() as stack:
        files = {name: stack.enter_context((folder / name).open("wb", 1 << 20)) for name in names}
        for table in tables:
            files[f"{table.name}.csv"].write(csv_lines([table.columns]))
        writer, trajectories = _Writer(files, list(tables[0].columns), selection.mark), []
        for done, (staged, log) in enumerate(_logs(trials), 1):
            poses = writer.write(staged, log)
            if staged.counted:
                trajectories.append(orjson.dumps(staged.keys | {"trajectory": poses} | selection.mark))
            progress(done)
    if walks:
        (folder / TRAJECTORIES).write_bytes(b"[\n" + b",\n".join(trajectories) + b"\n]\n")


def _logs(trials: Sequence[Staged]) -> Iterator[tuple[Staged, list[StoredEvent]]]:
    """In plain SQL, since the ORM would parse every event's JSON."""
    statement = """SELECT trial_id, seq, t, kind, CAST(data AS text), received_at FROM navstudy_event
        WHERE trial_id IN ({}) ORDER BY trial_id, seq"""
    for batch in _batches(trials):
        with connection.cursor() as cursor:
            cursor.execute(statement.format(", ".join(["%s"] * len(batch))), [one.trial.id for one in batch])
            logs = {pk: list(events) for pk, events in groupby(cursor.fetchall(), itemgetter(0))}
        yield from ((one, logs.get(one.trial.id, [])) for one in batch)


def _batches(trials: Sequence[Staged]) -> Iterator[Sequence[Staged]]:
    start = events = 0
    for end, one in enumerate(trials, 1):
        events += max(one.trial.progress["seq"], 50)
        if events >= EVENTS_AT_ONCE or end == len(trials):
            yield trials[start:end]
            start, events = end, 0


class _Lines:
    """Templates of a table's line in both formats. Each takes a trial's keys as one value, then the `varying` ones."""

    def __init__(self, columns: Sequence[str], varying: Sequence[str], fixed: Row) -> None:
        rest = [column for column in columns if column not in KEYS]
        cells = (b"%b" if column in varying else _csv_text(fixed.get(column)) for column in rest)
        values = (b"%b" if column in varying else orjson.dumps(fixed.get(column)) for column in rest)
        self.csv = b"%b," + b",".join(cells) + b"\r\n"
        self.json = b"%b," + b",".join(b'"%b":%b' % (c.encode(), v) for c, v in zip(rest, values, strict=True)) + b"}\n"


class _Writer:
    def __init__(self, files: Mapping[str, BinaryIO], columns: list[str], mark: Row) -> None:
        self._files, self._columns, self._mark = files, columns, mark
        self._look = _Lines(columns, ["seq", "ms", *POSE, "received_at"], {"kind": "look"} | mark)
        self._view = _Lines([*VIEW_COLUMNS, *mark], list(VIEW_COLUMNS), mark)

    def write(self, staged: Staged, log: Sequence[StoredEvent]) -> list[list[Any]]:
        """One trial's lines. Gives the pose at its start and on each arrival."""
        stage, keys, files = staged.stage, staged.keys, self._files
        csv_keys, json_keys = csv_lines([keys.values()])[:-2], orjson.dumps(keys)[:-1]
        at, heading, elevation = stage.task.path[0], orjson.dumps(stage.heading), b"0.0"
        poses, numbers = [[at, stage.heading, 0.0]], list[bytes]()
        csv_at, json_at = _texts(at)
        as_csv, as_json, as_stored = [], [], []
        for _, seq, t, kind, text, received in log:
            data, ms = text.encode(), b"null" if t is None else b"%d" % t
            csv_time, json_time = _times(received)
            as_stored.append(b'[%d,%b,"%b",%b,%b]' % (seq, ms, kind.encode(), data, json_time))
            if kind == "look":  # {"samples": [[ms, heading, elevation, fov], ...]}
                numbers += data.partition(b"[")[2].translate(None, b"[]} ").split(b",")
                place, heading, elevation = b"%d" % seq, numbers[-3], numbers[-2]
                as_csv.append(self._look.csv % (csv_keys, place, ms, csv_at, heading, elevation, csv_time))
                as_json.append(self._look.json % (json_keys, place, ms, json_at, heading, elevation, json_time))
                continue
            fields = orjson.loads(data)
            if kind == "move":
                self._views((csv_keys, json_keys), at, numbers)
                at, numbers = fields["to"], []
                csv_at, json_at = _texts(at)
                poses.append([at, float(heading), float(elevation)])
            row = {"seq": seq, "ms": t, "kind": kind, "viewpoint": at, **fields, **self._mark}
            if t is not None:  # a published trial says where the participant went, not where they looked
                row["heading"], row["elevation"] = float(heading), float(elevation)
            row = keys | stage.event_row(row) | {"received_at": received and received.replace(tzinfo=UTC)}
            values = list(map(row.get, self._columns))
            as_csv.append(csv_lines([values]))
            as_json.append(orjson.dumps(dict(zip(self._columns, values, strict=True))) + b"\n")
        self._views((csv_keys, json_keys), at, numbers)
        files["events.csv"].write(b"".join(as_csv))
        files["events.jsonl"].write(b"".join(as_json))
        head = orjson.dumps({"trial": staged.trial.id} | self._mark)[:-1]
        files[STORED_LOG].write(b'%b,"events":[%b]}\n' % (head, b",".join(as_stored)))
        return poses

    def _views(self, keys: tuple[bytes, bytes], at: str, numbers: list[bytes]) -> None:
        """The samples from one stay at a viewpoint, each of which is four numbers."""
        values, gap = tuple(numbers), b"%b"
        formats = (("views.csv", self._view.csv), ("views.jsonl", self._view.json))
        for (name, template), own_keys, viewpoint in zip(formats, keys, _texts(at), strict=True):
            line = template % (own_keys.replace(b"%", b"%%"), gap, viewpoint.replace(b"%", b"%%"), gap, gap, gap)
            self._files[name].write(line * (len(values) // 4) % values)


def _csv_text(value: Any) -> bytes:
    return csv_lines([[value, None]])[:-3]  # beside a second cell, since an empty line would be written as ""


@lru_cache(maxsize=20_000)
def _texts(viewpoint: str) -> tuple[bytes, bytes]:
    return _csv_text(viewpoint), orjson.dumps(viewpoint)


def _times(moment: datetime | None) -> tuple[bytes, bytes]:
    """As CSV, to the millisecond, and as JSON. SQLite gives times in UTC without saying so."""
    text = orjson.dumps(moment, option=orjson.OPT_NAIVE_UTC)
    if moment is None:
        return b"", text
    return (text[1:24] if moment.microsecond else text[1:20] + b".000") + b"+00:00", text
