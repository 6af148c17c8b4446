"""Joining and leaving a study."""

from dataclasses import asdict
from datetime import timedelta
from itertools import count

from django.db import transaction
from django.utils import timezone

from navcore.errors import InputError
from navstudy.models import Condition, Participant, Study
from navstudy.models.participants import new_token
from navstudy.recruitment import ANONYMOUS, Entry, platform_of
from navstudy.services.studies.lifecycle import locked
from navstudy.services.studies.plans import Plan, create_trials, plan_of

Status = Participant.Status


class NoRoom(Exception):
    """The study is full, or is not open."""


class AlreadyJoined(Exception):
    """The link names someone who has joined, and does not prove that it is theirs."""


@transaction.atomic
def join(study: Study, token: str, entry: Entry = ANONYMOUS) -> Participant:
    """Give a consenting person the first free slot. Someone who has joined before gets their own record back."""
    study = locked(study)  # joins queue here, so two cannot take one slot
    if known := returning(study, token, entry):
        return known
    if Participant.objects.filter(token=token).exists():  # someone else has used this browser
        token = new_token()
    if study.status != Study.Status.OPEN:
        raise NoRoom
    plan = plan_of(study)
    # Someone past the time limit loses their slot only to a newcomer, and may still finish as an extra.
    while (slot := _first_open_slot(study, plan)) is not None:
        # Updating only an active holder settles the race with their finishing: if they won, look again.
        holder = study.participants.filter(slot=slot, holds_slot=True)
        if holder.filter(status=Status.ACTIVE).update(holds_slot=False) or not holder.exists():
            return enrol(study, plan, slot, token=token, holds_slot=True, **asdict(entry))
    raise NoRoom


def returning(study: Study, token: str, entry: Entry) -> Participant | None:
    """The id in the link decides who someone is; without one, their browser's token does."""
    people = study.participants.filter(kind=Participant.Kind.PERSON)
    if not entry.external_id:
        return people.filter(token=token).first()
    known = people.filter(external_id=entry.external_id).first()
    if known and known.token != token and not platform_of(study).reopens(known, entry):
        raise AlreadyJoined
    return known


def has_room(study: Study) -> bool:
    return study.status == Study.Status.OPEN and _first_open_slot(study, plan_of(study)) is not None


def enrol(study: Study, plan: Plan, slot: int, **fields: object) -> Participant:
    condition = None if plan.design.within else plan.conditions[plan.design.row(slot)]
    participant = Participant.objects.create(study=study, slot=slot, condition_id=condition, **fields)
    create_trials(participant, plan, slot)
    return participant


@transaction.atomic
def start_preview(condition: Condition) -> Participant:
    """Takes no slot and stays out of every result."""
    study, plan = condition.study, plan_of(condition.study)
    if condition.number not in plan.conditions or study.imported:
        raise InputError(f"Condition {condition.name} can be previewed once the detector has run.")
    block = study.participants.filter(kind=Participant.Kind.PREVIEW, condition=condition).count()
    participant = Participant.objects.create(study=study, kind=Participant.Kind.PREVIEW, condition=condition)
    create_trials(participant, plan, block * plan.design.conditions, only=condition.number)
    return participant


def finish(participant: Participant, status: Participant.Status) -> None:
    """End an active participant's study. Any ending but completion frees the slot."""
    freed = {} if status == Status.COMPLETED else {"holds_slot": False}
    active = Participant.objects.filter(id=participant.id, status=Status.ACTIVE)
    active.update(status=status, finished_at=timezone.now(), **freed)


def _first_open_slot(study: Study, plan: Plan) -> int | None:
    config = study.config
    if not plan.conditions or (plan.design.within and len(plan.conditions) < plan.design.conditions):
        return None
    deadline = timezone.now() - timedelta(minutes=config.time_limit_minutes)
    holders = study.participants.filter(holds_slot=True).exclude(status=Status.ACTIVE, joined_at__lt=deadline)
    taken = set(holders.order_by().values_list("slot", flat=True))
    slots = range(config.quota) if config.quota else count()
    return next((slot for slot in slots if slot not in taken and plan.can_fill(slot)), None)
