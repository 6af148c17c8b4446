"""Keeping a study's participants in step with its submissions on Prolific."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from navcore.errors import InputError
from navstudy.models import Bonus, Decision, LedgerEntry, Participant, Payment, ProlificStudy, Study
from navstudy.models.participants import GONE, REJECTED, RETURN_EXCLUSION, RETURNED, TIMED_OUT
from navstudy.recruitment.prolific_api import ProlificError, RemoteStudy, Submission
from navstudy.services.pay import connection, ledger
from navstudy.services.pay.ledger import Action
from navstudy.services.studies.lifecycle import locked
from navstudy.services.trials.enrolment import reseat
from navstudy.services.trials.exclusions import exclude, reinstate

AWAITING, APPROVED = "AWAITING REVIEW", "APPROVED"
ABSENT, APPROVAL_SENT = "NOT ON PROLIFIC", "APPROVAL SENT"  # our own words
APPROVAL_WAIT = timedelta(hours=1)  # an approval that Prolific has not carried out by then is offered again
NO_BONUS = (RETURNED, REJECTED, ABSENT)
UNREWARDED = (TIMED_OUT, RETURNED)  # Prolific pays no reward for these, though the work may have been done


def reconcile(study: Study, *, seconds: float | None = None) -> list[Submission]:
    """Record the study's status and each submission's, or raise and change nothing. Gives the submissions."""
    api, side, began = connection.api_for(study, seconds=seconds), connection.side_of(study), timezone.now()
    row = ProlificStudy.objects.filter(id=side.id)
    # Read first: someone who joins during the call is not in Prolific's answer.
    known = list(study.participants.filter(kind=Participant.Kind.PERSON))
    try:
        remote, submissions = api.study(), api.submissions()
        _check_is_ours(study, remote, submissions, known)
    except InputError as error:
        row.update(tried_at=began, error=str(error))
        raise
    currency = side.currency
    if not currency:
        with suppress(ProlificError):  # asked again next time; until then the study's own setting stands in
            currency = api.cost().rewards.currency or ""
    with transaction.atomic():
        study = locked(study)
        if study.config.recruitment.prolific_study_id != api.study_id or row.filter(checked_at__gt=began).exists():
            return submissions  # the link has changed, or a later answer is already recorded
        connection.remember(study, remote)
        _record_statuses(study, known, submissions, began)
        _record_decisions(study, submissions, remote.reward, currency or study.config.recruitment.currency)
        row.update(
            currency=currency, strays=list(_strays(study, submissions)), checked_at=began, tried_at=began, error=""
        )
        _cancel_outdated_bonuses(study)
        reseat(study)
    return submissions


def _check_is_ours(study: Study, remote: RemoteStudy, submissions: list[Submission], known: list[Participant]) -> None:
    """A study may come here by way of another site, so a shared participant is proof too."""
    shared = {submission.id for submission in submissions} & {person.submission_id for person in known}
    if not shared and not connection.leads_here(study, remote):
        raise InputError(
            f"“{remote.name}” on Prolific is not this study: its link leads elsewhere, and none of its participants "
            "came here. Check the study's address under Settings."
        )


def _record_statuses(study: Study, known: list[Participant], submissions: list[Submission], now: datetime) -> None:
    statuses = {(submission.id, submission.participant_id): submission.status for submission in submissions}
    lately = study.ledger.filter(action=Action.APPROVAL_SENT, at__gt=now - APPROVAL_WAIT)
    being_approved = set(lately.values_list("participant_id", flat=True))
    for person in known:
        status = statuses.get((person.submission_id, person.external_id), ABSENT)
        if status == AWAITING and person.id in being_approved:
            status = APPROVAL_SENT
        row = study.participants.filter(id=person.id)
        # A researcher may have decided on them during the call, and then the answer is older than our record.
        if status == person.platform_status or not row.filter(platform_status=person.platform_status).update(
            platform_status=status
        ):
            continue
        if status == RETURNED and row.filter(exclusion="").exists():
            exclude(person, RETURN_EXCLUSION, None)
        elif status not in (RETURNED, ABSENT) and row.filter(exclusion=RETURN_EXCLUSION).exists():
            reinstate(person, None)
        if status in GONE:  # they may still finish, as an extra
            row.filter(status=Participant.Status.ACTIVE).update(holds_slot=False)


def _record_decisions(study: Study, submissions: list[Submission], reward: int, currency: str) -> None:
    """Approvals and rejections go into the ledger wherever they were made: here, on Prolific, or by its timer."""
    people = dict(study.participants.exclude(external_id="").values_list("external_id", "id"))
    for status, action, cents in ((APPROVED, Action.APPROVED, reward), (REJECTED, Action.REJECTED, None)):
        recorded = ledger.payees(study, action)
        LedgerEntry.objects.bulk_create(
            LedgerEntry(
                study=study,
                participant_id=people.get(submission.participant_id),
                payee=payee,
                action=action,
                cents=cents,
                currency="" if cents is None else currency,
            )
            for submission in submissions
            if submission.status == status
            and (payee := ledger.payee_of(study, submission.participant_id)) not in recorded
        )


def _strays(study: Study, submissions: list[Submission]) -> Iterator[list[str]]:
    ours, erased = set(study.participants.values_list("submission_id", flat=True)), ledger.payees(study, Action.ERASED)
    for submission in submissions:
        if submission.status == AWAITING and submission.id not in ours:
            payee = ledger.payee_of(study, submission.participant_id)
            if payee not in erased:
                yield [submission.id, payee]


def _cancel_outdated_bonuses(study: Study) -> None:
    """A total that was worked out before someone's status changed must not be confirmed."""
    waiting = study.bonuses.filter(payment__status=Payment.Status.PREPARED)
    outdated = waiting.filter(purpose=Bonus.Purpose.BONUS, participant__platform_status__in=NO_BONUS).first() or (
        waiting.filter(purpose=Bonus.Purpose.REWARD).exclude(participant__platform_status__in=UNREWARDED).first()
    )
    if outdated and outdated.participant:
        discard_prepared(study)
        reason = f"now {outdated.participant.platform_status.lower()} on Prolific"
        action = "Cancelled the prepared bonuses because of"
        Decision.objects.create(study=study, participant=outdated.participant, action=action, reason=reason)


@transaction.atomic
def discard_prepared(study: Study) -> None:
    """Locked first, or a payment that is confirmed between Django's reading and its deleting would lose its record."""
    prepared = study.payments.filter(status=Payment.Status.PREPARED).select_for_update()
    Payment.objects.filter(id__in=list(prepared.values_list("id", flat=True))).delete()
