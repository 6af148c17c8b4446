"""Recording events. Many participants' batches share one transaction, because the commit is what takes the time."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone
from pydantic import ValidationError

from navcore.metrics import score_walk
from navstudy.models import Event, Job, Participant, Stimulus, Trial
from navstudy.services import jobs
from navstudy.services.trials import event_store
from navstudy.services.trials.enrolment import finish
from navstudy.services.trials.event_store import EventRow, OpenTrial
from navstudy.services.trials.staging import Stage, stage_of
from navstudy.services.trials.trial_log import LOGGED, Logged, Progress, Refused

Reply = dict[str, Any]


@dataclass(frozen=True)
class Batch:
    participant_id: int
    tab: str
    trial: int  # its number
    events: Sequence[Any]


def claim_tab(participant_id: int, tab: str) -> None:
    """From now on only this tab's events are accepted."""
    Participant.objects.filter(id=participant_id).update(tab=tab)


@transaction.atomic
def record(batches: Sequence[Batch]) -> list[Reply]:
    """One reply a batch. Events that were stored before are confirmed again and not stored again."""
    participants = event_store.lock_participants({batch.participant_id for batch in batches})
    trials = event_store.open_trials({batch.participant_id for batch in batches if batch.events})
    now = timezone.now()
    replies: list[Reply] = []
    rows: list[EventRow] = []
    for batch in batches:
        (tab, status), trial = participants.get(batch.participant_id, (None, None)), trials.get(batch.participant_id)
        if tab != batch.tab:
            replies.append({"type": "replaced"})
        elif not batch.events or trial is None or batch.trial < trial.number:
            replies.append({"type": "saved"})  # a heartbeat, or the end of a trial whose confirmation was lost
        elif batch.trial > trial.number or status != Participant.Status.ACTIVE:
            replies.append({"type": "refused", "reason": "that trial is not the one in progress"})
        else:
            replies.append(_append(trial, batch.events, rows, now))
    if rows:
        event_store.append_events(rows, now)
        event_store.save_progress(trials.values())
    return replies


def take(trial_id: int, stage: Stage, progress: Progress, event: Logged) -> EventRow:
    """Apply an event, and give its row, with viewpoints by name and with the server's answer to a goal check."""
    progress.apply(event, stage.rules)
    data = {name: value for name, value in vars(event).items() if name not in ("seq", "t", "kind")}
    if event.kind == "move":
        data["to"] = stage.scene.viewpoints[progress.at]
    elif event.kind == "check":
        data["reached"] = progress.reached
    return EventRow(trial_id, event.seq, event.kind, progress.t, data)


def scored_fields(stage: Stage, events: Sequence[Event | EventRow]) -> dict[str, Any]:
    path = [stage.task.path[0], *(event.data["to"] for event in events if event.kind == "move")]
    scores = score_walk(stage.scene, stage.task, path, stage.config.success_radius)
    return scores | {"path": path} | {name: bool(scores[name]) for name in ("success", "oracle_success")}


def _append(trial: OpenTrial, events: Sequence[Any], rows: list[EventRow], now: datetime) -> Reply:
    stage = stage_of(trial.stimulus_id)
    progress = stage.progress(trial.progress)
    first = progress.seq
    fields: dict[str, Any] = {}
    reply: Reply = {"type": "saved"}
    try:
        for event in map(LOGGED.validate_python, events):
            if event.seq < progress.seq:
                continue
            rows.append(take(trial.id, stage, progress, event))
            if event.kind == "stop":
                stored = Event.objects.filter(trial_id=trial.id, kind="move")
                fields |= scored_fields(stage, [*stored, *(row for row in rows if row.trial_id == trial.id)])
                fields |= {"seconds": progress.t / 1000, "checks": progress.checks}
    except (Refused, ValidationError) as error:
        reply = {"type": "refused", "reason": str(error) if isinstance(error, Refused) else "an event is malformed"}
    if progress.seq > first:
        trial.progress, finished = vars(progress), progress.phase == "done"
        if first == 0:
            fields["started_at"] = now - timedelta(milliseconds=min(progress.t, 86_400_000))
        if fields or finished:
            Trial.objects.filter(id=trial.id).update(finished=finished, **fields)
        if finished:
            _advance(Participant.objects.get(id=trial.participant_id), stage, progress.at in stage.rules.at_goal)
    return reply | {"reached": progress.reached}


def _advance(participant: Participant, stage: Stage, succeeded: bool) -> None:
    waiting = participant.trials.filter(finished=False)
    if stage.role == Stimulus.Role.PRACTICE:
        attempts = waiting.filter(number__lte=0)
        if succeeded:
            attempts.delete()
        elif not attempts.exists():
            finish(participant, Participant.Status.SCREENED_OUT)
    elif stage.role == Stimulus.Role.CHECK and not succeeded and stage.config.end_on_failed_check:
        finish(participant, Participant.Status.FAILED_CHECK)
    elif not waiting.exists():
        finish(participant, Participant.Status.COMPLETED)
        if stage.config.recruitment.platform == "sona" and participant.kind == Participant.Kind.PERSON:
            jobs.enqueue(Job.Kind.GRANT_CREDIT, study_id=participant.study_id)
