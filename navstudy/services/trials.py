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
from navstudy.services.enrolment import finish
from navstudy.services.staging import Stage, progress_of, stage_of
from navstudy.services.trial_log import LOGGED, Logged, Progress, Refused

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
    people = Participant.objects.filter(id__in={batch.participant_id for batch in batches})
    participants = {person.id: person for person in people.select_for_update().only("tab", "status")}
    waiting = Trial.objects.filter(participant_id__in={b.participant_id for b in batches if b.events}, finished=False)
    current: dict[int, int] = {}
    for participant_id, trial_id in waiting.values_list("participant_id", "id"):
        current.setdefault(participant_id, trial_id)
    found = Trial.objects.filter(id__in=current.values()).only("participant", "stimulus", "number", "progress")
    trials = {trial.participant_id: trial for trial in found}
    now = timezone.now()
    replies: list[Reply] = []
    rows: list[Event] = []
    for batch in batches:
        participant, trial = participants.get(batch.participant_id), trials.get(batch.participant_id)
        if participant is None or participant.tab != batch.tab:
            replies.append({"type": "replaced"})
        elif not batch.events or trial is None or batch.trial < trial.number:
            replies.append({"type": "saved"})  # a heartbeat, or the end of a trial whose confirmation was lost
        elif batch.trial > trial.number or participant.status != Participant.Status.ACTIVE:
            replies.append({"type": "refused", "reason": "that trial is not the one in progress"})
        else:
            replies.append(_append(participant, trial, batch.events, rows, now))
    Event.objects.bulk_create(rows)
    return replies


def take(trial: Trial, stage: Stage, progress: Progress, event: Logged) -> Event:
    """Apply an event, and give its row, with viewpoints by name and with the server's answer to a goal check."""
    progress.apply(event, stage.rules)
    data = event.model_dump(exclude={"seq", "t", "kind"})
    if event.kind == "move":
        data["to"] = stage.scene.viewpoints[progress.at]
    elif event.kind == "check":
        data["reached"] = progress.reached
    return Event(trial=trial, seq=event.seq, kind=event.kind, t=progress.t, data=data)


def scored_fields(stage: Stage, events: Sequence[Event]) -> dict[str, Any]:
    path = [stage.task.path[0], *(event.data["to"] for event in events if event.kind == "move")]
    scores = score_walk(stage.scene, stage.task, path, stage.config.success_radius)
    return scores | {"path": path, "success": bool(scores["success"]), "oracle_success": bool(scores["oracle_success"])}


def _append(participant: Participant, trial: Trial, events: Sequence[Any], rows: list[Event], now: datetime) -> Reply:
    stage, progress = stage_of(trial.stimulus_id), progress_of(trial)
    first = progress.seq
    fields: dict[str, Any] = {}
    reply: Reply = {"type": "saved"}
    try:
        for event in map(LOGGED.validate_python, events):
            if event.seq < progress.seq:
                continue
            rows.append(take(trial, stage, progress, event))
            rows[-1].received_at = now
            if event.kind == "stop":
                walked = [*trial.events.filter(kind="move"), *(row for row in rows if row.trial_id == trial.id)]
                fields |= scored_fields(stage, walked) | {"seconds": progress.t / 1000, "checks": progress.checks}
    except (Refused, ValidationError) as error:
        reply = {"type": "refused", "reason": str(error) if isinstance(error, Refused) else "an event is malformed"}
    if progress.seq > first:
        if first == 0:
            fields["started_at"] = now - timedelta(milliseconds=min(progress.t, 86_400_000))
        trial.progress = vars(progress)
        Trial.objects.filter(id=trial.id).update(progress=trial.progress, finished=progress.phase == "done", **fields)
        if progress.phase == "done":
            _advance(participant, stage, succeeded=progress.at in stage.rules.at_goal)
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
