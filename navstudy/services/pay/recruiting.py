"""Pausing, resuming, closing and adding places, here and on Prolific together."""

from dataclasses import dataclass

from django.contrib.auth.models import User

from navcore.errors import InputError
from navstudy.models import Decision, Participant, ProlificStudy, Study
from navstudy.models.participants import GONE, Standing
from navstudy.recruitment.prolific_api import NotDone, ProlificError
from navstudy.services.pay import connection, submissions
from navstudy.services.studies import lifecycle
from navstudy.services.trials.enrolment import reseat

Status = Study.Status
# By our status and Prolific's: the call that makes Prolific agree with us.
TRANSITIONS: dict[tuple[str, str], str] = {
    (Status.OPEN, "PAUSED"): "START",
    (Status.PAUSED, "ACTIVE"): "PAUSE",
    (Status.PAUSED, "SCHEDULED"): "CANCEL_PUBLISH",
    (Status.CLOSED, "ACTIVE"): "STOP",
    (Status.CLOSED, "PAUSED"): "STOP",
    (Status.CLOSED, "SCHEDULED"): "CANCEL_PUBLISH",
}
ENDED = ("AWAITING REVIEW", "COMPLETED")


@dataclass(frozen=True)
class MorePlaces:
    before: int
    places: int
    quota: int | None  # ours, afterwards
    cost: int
    currency: str
    balance: int | None


def change_status(study: Study, change: str, user: User) -> None:
    """Our side changes whatever Prolific does, so that a study can always be stopped."""
    lifecycle.change_status(study, change, user)
    if connection.is_connected(study):
        match_status(study, user)


def disagrees(study: Study, side: ProlificStudy) -> bool:
    return (study.status, side.status) in TRANSITIONS


def match_status(study: Study, user: User) -> None:
    """Make Prolific recruit if the study is open here, and not otherwise."""
    study = Study.objects.get(id=study.id)
    try:
        with connection.sole_change(study) as study:
            found = submissions.reconcile(study)
            side = connection.side_of(study)
            action = TRANSITIONS.get((study.status, side.status))
            ended = study.status == Status.OPEN and side.status in ENDED
            if ended and side.status == "AWAITING REVIEW" and sum(s.status not in GONE for s in found) < side.places:
                action = "START"  # Prolific refills a place by itself only while it is recruiting
            if action:
                remote = connection.api_for(study).transition(action)
                connection.remember(study, remote)
                Decision.objects.create(study=study, user=user, action=f"Made it {remote.status.lower()} on Prolific")
            elif side.status == "PUBLISHING" and study.status != Status.OPEN:
                raise InputError("It is still publishing the study.")
    except InputError as error:
        raise InputError(
            f"The study is {study.status} here, but Prolific may not have followed. {error} Try again from Recruit."
        ) from None
    if ended and not action:
        raise InputError("The study is open here, but has ended on Prolific. Add places on Recruit to go on there.")


def uncounted(study: Study) -> int:
    """How many of Prolific's places went to people who fill none of ours, such as those who were excluded."""
    people = Participant.objects.with_standing(study).filter(kind=Participant.Kind.PERSON)
    placed = people.exclude(platform_status__in=["", submissions.ABSENT, *GONE])
    return placed.exclude(standing__in=[Standing.WALKING, Standing.COMPLETED]).count()


def quota_for(study: Study, places: int) -> int | None:
    """The least quota, not below the present one, that has room for everyone whom that many places bring."""
    config = study.config
    count = len(config.conditions)
    return config.quota and max(config.quota, -(-(places - uncounted(study)) // count) * count)


def raise_quota(study: Study, places: int, user: User, at_least: int = 0) -> None:
    if (quota := max(quota_for(study, places) or 0, at_least)) > (study.config.quota or 0):
        lifecycle.change_quota(study, quota, user)
        reseat(Study.objects.get(id=study.id))


def quote_places(study: Study, places: int, at_least: int = 0) -> MorePlaces:
    """`places` is Prolific's new total, and `at_least` the quota that the researcher asked for, if they did."""
    submissions.reconcile(study)
    api, side = connection.api_for(study), connection.side_of(study)
    if not side.published:
        raise InputError("The study is not published yet. Its places are set in its listing.")
    if study.status != Status.OPEN:
        raise InputError("Open the study first: new places make Prolific recruit again.")
    if places <= side.places:
        raise InputError(f"Prolific already has {side.places} places, and they can only be raised.")
    if at_least and (problems := lifecycle.quota_problems(study.config.model_copy(update={"quota": at_least}))):
        raise InputError(problems[0])
    cost = api.estimate(side.reward or 0, places - side.places)
    balance = api.balance(side.workspace).available_balance if side.made_id == side.seen_id else None
    quota = max(quota_for(study, places) or 0, at_least) or None
    return MorePlaces(side.places, places, quota, cost, connection.currency_of(study), balance)


def add_places(study: Study, places: int, confirmed_cost: int, user: User, at_least: int = 0) -> None:
    """Prolific is told the new total, so a repeat adds nothing."""
    with connection.sole_change(study) as study:
        offer = quote_places(study, places, at_least)
        cost = f"{offer.cost / 100:,.2f} {offer.currency}"
        if offer.cost != confirmed_cost:
            raise InputError(f"The cost has changed to {cost}, so no place was added. Confirm it again.")
        try:
            connection.remember(study, connection.api_for(study).change_study({"total_available_places": places}))
        except NotDone as error:
            raise InputError(f"{error} No place was added.") from None
        except ProlificError as error:
            raise_quota(study, places, user, at_least)  # so that there is room, if people come
            raise InputError(f"{error} It may have added the places. Trying again cannot add them twice.") from None
        raise_quota(study, places, user, at_least)
        Decision.objects.create(study=study, user=user, action=f"Raised Prolific's places to {places}, for {cost}")
