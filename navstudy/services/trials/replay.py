"""What a trial's events say of it. Recording stores this as events come, and `replay` works it out again."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from navstudy.kinds.stage import DONE, WALKING, Progress, Row, Stage
from navstudy.models import Event, Trial
from navstudy.services.trials.event_store import EventRow
from navstudy.services.trials.staging import stage_of

DAY_MS = 86_400_000


def replay(trial: Trial) -> Row:
    """The trial's derived fields, from its stored events alone. Those that it has not reached are left out.

    Results that were published without times or goal checks have none in their logs either, and are over even if they
    lack their ratings.
    """
    stage, events = stage_of(trial.stimulus_id), list(trial.events.all())
    if not events:
        return {}
    progress, fields = stage.progress({}), {}
    for event in events:
        stage.apply(progress, stage.from_log(event.seq, event.t or 0, event.kind, event.data))
        if event.received_at and event.received_at == events[0].received_at:
            fields["started_at"] = start_time(progress, event.received_at)
        if progress.phase != WALKING and "answered" not in fields:
            fields |= answer_fields(stage, progress, events)
    if events[0].t is None:
        progress.phase = DONE
        fields = {name: value for name, value in fields.items() if name not in ("seconds", "checks")}
    return fields | {"progress": vars(progress), "finished": progress.phase == DONE}


def start_time(progress: Progress, first_commit: datetime) -> datetime:
    return first_commit - timedelta(milliseconds=min(progress.t, DAY_MS))


def answer_fields(stage: Stage, progress: Progress, events: Sequence[Event | EventRow]) -> Row:
    """The fields that are set at the moment when the participant answers."""
    path = [stage.task.path[0], *(event.data["to"] for event in events if event.kind == "move")]
    shared = {"answered": True, "passed": stage.passed(progress), "path": path, "seconds": progress.t / 1000}
    return shared | stage.scores(progress, path)
