"""Tasks in our own file format. Reading a record gives back the task that it was written from."""

from typing import Any

from navcore.formats.markup import TAG
from navcore.tasks import Task
from navcore.verdicts import Verdict


def task_record(task: Task) -> dict[str, Any]:
    record = {key: getattr(task, key) for key in ("instr_id", "path_id", "scan", "path", "heading", "instruction")}
    gold = task.gold and [{"start": span.start, "end": span.end, "corrections": span.suggestions} for span in task.gold]
    optional = {
        "markup": False if TAG.search(task.instruction) else None,  # what looks like a tag is the instruction's own
        "language": task.language or None,
        "object_id": task.object_id or None,
        "tags": dict(task.tags) or None,
        "origin": task.origin or None,
        "listener_score": task.listener_score,
        "spans": task.spans,
        "gold_spans": gold,
        "highlights": {name: [span.to_json() for span in spans] for name, spans in task.highlights.items()} or None,
        "verdicts": {name: _verdict_record(verdict) for name, verdict in task.verdicts.items()} or None,
    }
    return record | {key: value for key, value in optional.items() if value is not None}


def _verdict_record(verdict: Verdict) -> dict[str, Any]:
    return vars(verdict) | {"spans": [span.to_json() for span in verdict.spans]}
