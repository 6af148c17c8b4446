"""Deciding on submissions: approving, asking for a return, and rejecting.

Flags and exclusions play no part: leaving someone out of the analysis is no reason not to pay them.
"""

from collections.abc import Collection
from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from navcore.errors import InputError
from navstudy.models import Bonus, Decision, LedgerEntry, Participant, Payment, Study
from navstudy.models.participants import REJECTED, TIMED_OUT
from navstudy.recruitment.prolific_api import MAX_APPROVALS, NotDone, ProlificError
from navstudy.services.pay import connection, ledger
from navstudy.services.pay.ledger import Action
from navstudy.services.pay.submissions import APPROVAL_SENT, APPROVAL_WAIT, APPROVED, AWAITING, UNREWARDED
from navstudy.services.studies.lifecycle import locked
from navstudy.services.trials.checks import CHECKS_TO_FAIL, failed_checks

RETURN_REASON = "We have no record that you completed the study."
REJECTION = (
    "You did not follow the instructions in {count} of this study's attention checks. Prolific's policy allows a "
    "rejection after two failed checks. Please message us if you think that this is a mistake."
)


@dataclass(frozen=True)
class Doubtful:
    """A submission that awaits review, though nobody completed the study under it."""

    submission_id: str
    payee: str
    person: Participant | None
    failed_checks: int
    asked_to_return: bool

    @property
    def rejectable(self) -> bool:
        return self.failed_checks >= CHECKS_TO_FAIL


def approvable(study: Study) -> QuerySet[Participant]:
    return _completed(study).filter(platform_status=AWAITING)


def unrewarded(study: Study) -> QuerySet[Participant]:
    """Those who completed here, and whom Prolific will not pay unless the researcher acts."""
    return _completed(study).filter(platform_status__in=UNREWARDED)


def _completed(study: Study) -> QuerySet[Participant]:
    """Without anyone whose reward went to them as a bonus."""
    rewarded = study.bonuses.filter(purpose=Bonus.Purpose.REWARD, participant__isnull=False)
    return study.participants.filter(kind=Participant.Kind.PERSON, status=Participant.Status.COMPLETED).exclude(
        id__in=rewarded.exclude(payment__status=Payment.Status.PREPARED).values("participant_id")
    )


def doubtful(study: Study) -> list[Doubtful]:
    asked = ledger.payees(study, Action.RETURN_REQUESTED)
    lately = study.ledger.filter(action=Action.APPROVAL_SENT, at__gt=timezone.now() - APPROVAL_WAIT)
    being_approved = set(lately.values_list("payee", flat=True))
    people = study.participants.filter(platform_status=AWAITING).exclude(status=Participant.Status.COMPLETED)
    found: list[tuple[str, str, Participant | None]] = [
        *((person.submission_id, ledger.payee_of(study, person.external_id), person) for person in people),
        *((submission, payee, None) for submission, payee in connection.side_of(study).strays),
    ]
    return [
        Doubtful(submission, payee, person, failed_checks(person) if person else 0, payee in asked)
        for submission, payee, person in found
        if payee not in being_approved
    ]


def approve(study: Study, pseudonyms: Collection[str], user: User) -> int:
    """Approving twice pays once, so after a failure the same people can safely be sent again."""
    api = connection.api_for(study)
    waiting = [person for person in approvable(study) if person.pseudonym in pseudonyms]
    late = [person for person in unrewarded(study).filter(platform_status=TIMED_OUT) if person.pseudonym in pseudonyms]
    done, total = 0, len(waiting) + len(late)
    if not total:
        raise InputError("Nobody who is ticked can be approved: they have been already, or returned their submission.")
    try:
        for first in range(0, len(waiting), MAX_APPROVALS):
            part = waiting[first : first + MAX_APPROVALS]
            api.approve([person.submission_id for person in part])
            _record_approvals(study, part, user)
            done += len(part)
        for person in late:
            if api.approve_timed_out(person.submission_id) != APPROVED:
                raise NotDone("Prolific left the submission timed out.")
            _record_approvals(study, [person], user)
            done += 1
    except ProlificError as error:
        rest = "were not" if isinstance(error, NotDone) else "may not have been; approving them again is safe"
        way = " Someone who timed out can be paid by bonus." if late and done >= len(waiting) else ""
        raise InputError(f"{error} {done} of {total} approvals were sent, and {total - done} {rest}.{way}") from None
    return done


@transaction.atomic
def _record_approvals(study: Study, people: list[Participant], user: User) -> None:
    locked(study)
    money = {"cents": connection.reward_of(study), "currency": connection.currency_of(study)}
    for person in people:
        # Of two requests that sent the same approval, only the first records it.
        row = study.participants.filter(id=person.id, platform_status=person.platform_status)
        if row.update(platform_status=APPROVAL_SENT):
            ledger.entry(person, Action.APPROVAL_SENT, user=user, **money).save()
            Decision.objects.create(study=study, participant=person, user=user, action="Approved on Prolific")


def decide(study: Study, submission_id: str, action: Action, user: User) -> None:
    """Approve a doubtful submission, ask for its return, or reject it."""
    with connection.sole_change(study) as study:
        case = next((case for case in doubtful(study) if case.submission_id == submission_id), None)
        if case is None or (action == Action.RETURN_REQUESTED and case.asked_to_return):
            raise InputError("That has been decided already, so nothing was sent.")
        api = connection.api_for(study)
        record = LedgerEntry(study=study, participant=case.person, payee=case.payee, action=action, user=user)
        if action == Action.APPROVAL_SENT:
            api.approve([submission_id])
            record.cents, record.currency = connection.reward_of(study), connection.currency_of(study)
        elif action == Action.RETURN_REQUESTED:
            api.request_return(submission_id, RETURN_REASON)
        elif not case.rejectable:
            raise InputError("Prolific allows a rejection only after two failed checks. Ask for a return instead.")
        elif api.reject_for_failed_checks(submission_id, REJECTION.format(count=case.failed_checks)) != REJECTED:
            raise InputError("Prolific did not reject the submission.")
        with transaction.atomic():
            locked(study)
            if action != Action.REJECTED or case.payee not in ledger.payees(study, Action.REJECTED):
                record.save()
            if status := {Action.APPROVAL_SENT: APPROVAL_SENT, Action.REJECTED: REJECTED}.get(action):
                study.participants.filter(submission_id=submission_id).update(platform_status=status)
