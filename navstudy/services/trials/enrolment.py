"""Joining and leaving a study."""

from collections.abc import Collection
from dataclasses import asdict
from datetime import datetime, timedelta
from enum import Enum, auto
from itertools import count

from django.db import transaction
from django.db.models import Count, Max, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from navcore.errors import InputError
from navstudy.models import Condition, Event, Participant, Study
from navstudy.models.participants import GONE, new_token
from navstudy.recruitment import ANONYMOUS, Entry, platform_of
from navstudy.services.prepared import prepared
from navstudy.services.studies.lifecycle import locked
from navstudy.services.studies.plans import Plan, Route, create_trials, plan_of
from navstudy.services.trials.described import known_routes
from navstudy.services.writing import in_turn

Status = Participant.Status


_with_token = prepared(lambda token: Participant.objects.filter(token=token))
# The index of ids leaves out the empty ones, and is used only by a query that says so too.
_with_id = prepared(lambda study, name: Participant.objects.filter(~Q(external_id=""), study=study, external_id=name))
_seated = prepared(
    lambda study, slot: Participant.objects.filter(study=study, slot=slot, holds_slot=True).order_by().values_list("id")
)
_filled = prepared(
    lambda study, deadline: (
        _holders(study, deadline)
        .values("study")
        .annotate(count=Count("slot"), last=Max("slot"))
        .values_list("count", "last")
    )
)


class NoRoom(Exception):
    """The study is full, or is not open."""


class AlreadyJoined(Exception):
    """The link names someone who has joined, and does not prove that it is theirs."""


class WhenFull(Enum):
    """What becomes of a newcomer for whom there is no free slot."""

    REFUSE = auto()
    REPLACE = auto()  # they get the slot of whoever has been quiet for longest, or else are an extra
    EXTRA = auto()


@in_turn(flushed=False)
def join(
    study: Study,
    token: str,
    entry: Entry = ANONYMOUS,
    when_full: WhenFull = WhenFull.REFUSE,
    other_tokens: Collection[str] = (),
) -> Participant:
    """Give a consenting person the first free slot. Someone who has joined before gets their own record back.

    `other_tokens` are those that their browser holds for other studies.
    """
    study = locked(study)  # joins queue here, so two cannot take one slot
    if known := returning(study, token, entry):
        return known
    if holder_of(token):  # someone else has used this browser
        token = new_token()
    if study.status != Study.Status.OPEN:
        raise NoRoom
    plan, described = plan_of(study), known_routes(study, entry.external_id, other_tokens)
    while (slot := _first_open_slot(study, plan)) is not None:
        if _vacate(study, slot):
            return enrol(study, plan, slot, described, token=token, holds_slot=True, **asdict(entry))
    if when_full == WhenFull.REFUSE or not _can_start(plan):
        raise NoRoom
    if when_full == WhenFull.REPLACE and (slot := _take_quietest_slot(study)) is not None:
        return enrol(study, plan, slot, described, token=token, holds_slot=True, **asdict(entry))
    # Extras go on down the list of slots, so they are balanced among themselves and ready if the quota is raised.
    last = study.participants.filter(kind=Participant.Kind.PERSON).aggregate(last=Max("slot"))["last"]
    slot = next(filter(plan.can_fill, count(max(study.config.quota or 0, (last or 0) + 1))))
    return enrol(study, plan, slot, described, token=token, **asdict(entry))


def _vacate(study: Study, slot: int) -> bool:
    """Someone past the time limit loses their slot only to a newcomer, and may still finish as an extra."""
    # Updating only an active holder settles the race with their finishing: if they won, the caller looks again.
    return all(
        Participant.objects.filter(id=pk, status=Status.ACTIVE).update(holds_slot=False)
        for (pk,) in _seated(study.id, slot)
    )


def _take_quietest_slot(study: Study) -> int | None:
    """Its holder can still finish, as an extra."""
    holders = study.participants.filter(status=Status.ACTIVE, holds_slot=True)
    latest = Event.objects.filter(trial__participant=OuterRef("id")).order_by("-trial_id", "-seq")
    heard = Coalesce(Subquery(latest.values("received_at")[:1]), "joined_at")
    for holder in holders.order_by(heard):
        if holders.filter(id=holder.id).update(holds_slot=False):
            return holder.slot
    return None


@transaction.atomic
def reseat(study: Study) -> None:
    """People without a place take the slot whose routes they were given, if it is free. Completers come first."""
    study = locked(study)
    people = study.participants.filter(kind=Participant.Kind.PERSON)
    counting = Q(status=Status.COMPLETED) | (Q(status=Status.ACTIVE) & ~Q(platform_status__in=GONE))
    placeless = people.filter(counting, holds_slot=False, exclusion="", slot__isnull=False)
    if study.config.quota:
        placeless = placeless.filter(slot__lt=study.config.quota)
    free = placeless.exclude(slot__in=people.filter(holds_slot=True).values("slot"))
    claims = dict(free.order_by("status", "-id").values_list("slot", "id"))  # the last for each slot wins
    placeless.filter(id__in=claims.values()).update(holds_slot=True)


def returning(study: Study, token: str, entry: Entry) -> Participant | None:
    """The id in the link decides who someone is; without one, their browser's token does."""
    if not entry.external_id and not token:
        return None
    same = _with_id(study.id, entry.external_id) if entry.external_id else _with_token(token)
    known = next((one for one in same if (one.study_id, one.kind) == (study.id, Participant.Kind.PERSON)), None)
    if known and known.token != token and not platform_of(study).reopens(known, entry):
        raise AlreadyJoined
    return known


def holder_of(token: str) -> Participant | None:
    return next(iter(_with_token(token)), None)


def has_room(study: Study) -> bool:
    return study.status == Study.Status.OPEN and _first_open_slot(study, plan_of(study)) is not None


def enrol(study: Study, plan: Plan, slot: int, known: frozenset[Route] = frozenset(), **fields: object) -> Participant:
    several = plan.design.within and plan.design.conditions > 1
    condition = None if several else plan.conditions[plan.design.row(slot)]
    participant = Participant.objects.create(study=study, slot=slot, condition_id=condition, **fields)
    create_trials(participant, plan, slot, known=known)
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


def _can_start(plan: Plan) -> bool:
    return bool(plan.conditions) and not (plan.design.within and len(plan.conditions) < plan.design.conditions)


def _first_open_slot(study: Study, plan: Plan) -> int | None:
    config = study.config
    if not _can_start(plan):
        return None
    deadline = timezone.now() - timedelta(minutes=config.time_limit_minutes)
    ((filled, last),) = _filled(study.id, deadline) or [(0, -1)]
    # Usually no slot before the last is open, and then none need be read.
    first = filled if last == filled - 1 else 0
    taken = set(_holders(study.id, deadline).values_list("slot", flat=True)) if first < filled else set()
    slots = range(first, config.quota) if config.quota else count(first)
    return next((slot for slot in slots if slot not in taken and plan.can_fill(slot)), None)


def _holders(study_id: int, deadline: datetime) -> QuerySet[Participant]:
    in_time = ~Q(status=Status.ACTIVE, joined_at__lt=deadline)
    return Participant.objects.filter(in_time, study=study_id, holds_slot=True).order_by()
