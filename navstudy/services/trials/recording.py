"""Recording events. Many participants' batches share one transaction, because the commit is what takes the time."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.utils import timezone
from pydantic import ValidationError

from navstudy.kinds.events import Entry, Refused
from navstudy.kinds.stage import DONE, WALKING, Progress, Stage
from navstudy.models import Event, Participant, Stimulus, Trial
from navstudy.services.trials import event_store
from navstudy.services.trials.checks import is_ended_by_checks
from navstudy.services.trials.enrolment import finish
from navstudy.services.trials.event_store import EventRow, OpenTrial
from navstudy.services.trials.questionnaires import complete_if_done
from navstudy.services.trials.replay import answer_fields, start_time
from navstudy.services.trials.staging import stage_of
from navstudy.services.writing import in_turn

Reply = dict[str, Any]


@dataclass(frozen=True)
class Batch:
    participant_id: int
    tab: str
    trial: int  # its number
    events: Sequence[Any]


@in_turn(urgent=True, flushed=False)
def claim_tab(participant_id: int, tab: str) -> None:
    """From now on only this tab's events are accepted."""
    event_store.set_tab(participant_id, tab)


@in_turn(urgent=True)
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


def take(trial_id: int, stage: Stage, progress: Progress, event: Entry) -> EventRow:
    """Apply an event, and give its row."""
    stage.apply(progress, event)
    return EventRow(trial_id, event.seq, event.kind, progress.t, stage.to_log(progress, event))


def _append(trial: OpenTrial, events: Sequence[Any], rows: list[EventRow], now: datetime) -> Reply:
    stage = stage_of(trial.stimulus_id)
    progress = stage.progress(trial.progress)
    first = progress.seq
    fields: dict[str, Any] = {}
    reply: Reply = {"type": "saved"}
    try:
        for event in map(stage.events.validate_python, events):
            if event.seq < progress.seq:
                continue
            walking = progress.phase == WALKING
            rows.append(take(trial.id, stage, progress, event))
            if walking and progress.phase != WALKING:
                stored = Event.objects.filter(trial_id=trial.id, kind="move")
                fields = answer_fields(stage, progress, [*stored, *(row for row in rows if row.trial_id == trial.id)])
    except (Refused, ValidationError) as error:
        reply = {"type": "refused", "reason": str(error) if isinstance(error, Refused) else "an event is malformed"}
    if progress.seq > first:
        trial.progress, finished = vars(progress), progress.phase == DONE
        if trial.is_new:
            fields["started_at"] = start_time(progress, now)
        if fields or finished:
            Trial.objects.filter(id=trial.id).update(finished=finished, **fields)
        if finished:
            _advance(Participant.objects.get(id=trial.participant_id), stage, stage.passed(progress))
    return reply | stage.reply(progress)


def _advance(participant: Participant, stage: Stage, passed: bool) -> None:
    waiting = participant.trials.filter(finished=False)
    if stage.role == Stimulus.Role.PRACTICE:
        attempts = waiting.filter(number__lte=0)
        if passed:
            attempts.delete()
        elif not attempts.exists():
            finish(participant, Participant.Status.SCREENED_OUT)
    elif stage.role == Stimulus.Role.CHECK and is_ended_by_checks(participant, stage.config):
        finish(participant, Participant.Status.FAILED_CHECK)
    else:
        complete_if_done(participant, stage.config)
