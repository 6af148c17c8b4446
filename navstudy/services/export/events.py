"""The tables that come from the event log."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from navstudy.kinds import kind_of
from navstudy.kinds.stage import Stage
from navstudy.models import Event, Trial
from navstudy.models.trials import TrialQuerySet
from navstudy.services.export.selection import Row, Selection, Table
from navstudy.services.export.trials import KEYS, staged

POSE = {
    "viewpoint": "Where the participant stood",
    "heading": "Radians from +y, turning right",
    "elevation": "Radians above the horizon",
}
VIEW_COLUMNS = KEYS | {"ms": "As in events"} | POSE | {"fov": "The horizontal field of view in radians"}


def event_tables(selection: Selection) -> list[Table]:
    trials, own = selection.trials(), kind_of(selection.study.config).event_columns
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
        Table("events", "The log of every trial, results or not.", columns, partial(_events, trials)),
        Table(
            "views",
            "The view's direction, five times a second while it changes.",
            VIEW_COLUMNS,
            partial(_views, trials),
        ),
    ]


def trajectories(selection: Selection) -> Iterator[Row]:
    """The results in the R2R leaderboard's format: the pose at the start and on each arrival."""
    for keys, stage, log in _logs(selection.counted()):
        start = [stage.task.path[0], stage.heading, 0.0]
        moves = [[row[name] for name in POSE] for row in _posed(stage, log) if row["kind"] == "move"]
        yield keys | {"trajectory": [start, *moves]}


def _logs(trials: TrialQuerySet) -> Iterator[tuple[Row, Stage, list[tuple]]]:
    for chunk in _chunks(trials):
        logs = defaultdict(list)
        events = Event.objects.filter(trial_id__in=[trial.id for trial, _, _ in chunk])
        for trial_id, *event in events.values_list("trial_id", "seq", "t", "kind", "data", "received_at"):
            logs[trial_id].append(tuple(event))
        for trial, stage, keys in chunk:
            yield keys, stage, logs[trial.id]


def _chunks(trials: TrialQuerySet) -> Iterator[list[tuple[Trial, Stage, Row]]]:
    """Few events at a time: holding many would set off garbage collections, which pause everyone's saves."""
    chunk, events = [], 0
    for trial, stage, keys in staged(trials):
        chunk.append((trial, stage, keys))
        events += max(trial.progress.get("seq", 0), 20)
        if events >= 1000:
            yield chunk
            chunk, events = [], 0
    yield chunk


def _posed(stage: Stage, log: list[tuple]) -> Iterator[Row]:
    pose: Row = {"viewpoint": stage.task.path[0], "heading": stage.heading, "elevation": 0.0}
    for seq, t, kind, data, received_at in log:
        if kind == "move":
            pose["viewpoint"] = data["to"]
        elif kind == "look":
            _, pose["heading"], pose["elevation"], _ = data["samples"][-1]
        yield {"seq": seq, "ms": t, "kind": kind, "received_at": received_at, **pose, **data}


def _events(trials: TrialQuerySet) -> Iterator[Row]:
    for keys, stage, log in _logs(trials):
        for row in _posed(stage, log):
            if row["ms"] is None:  # an imported trial says where the participant went, not where they looked
                row["heading"] = row["elevation"] = None
            yield keys | stage.event_row(row)


def _views(trials: TrialQuerySet) -> Iterator[Row]:
    for keys, stage, log in _logs(trials):
        for row in _posed(stage, log):
            for sample in row.get("samples", ()):
                yield (
                    keys
                    | {"viewpoint": row["viewpoint"]}
                    | dict(zip(("ms", "heading", "elevation", "fov"), sample, strict=True))
                )
