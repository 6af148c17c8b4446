"""Bonuses: prepare, confirm the total, pay once."""

from collections.abc import Collection
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from navcore.errors import InputError
from navstudy.models import Bonus, Decision, Participant, Payment, Stimulus, Study
from navstudy.recruitment.prolific_api import MAX_BONUSES, NotDone, Unanswered, bonus_lines
from navstudy.services.pay import submissions

Status = Payment.Status
IN_FLIGHT = timedelta(minutes=2)  # longer than a call to pay can last


def prepare(study: Study, flat: int, for_each_success: int, *, by_api: bool) -> None:
    """In cents, for everyone who completed and has had no bonus. Replaces what was prepared and not confirmed."""
    api = submissions.api_for(study) if by_api else None
    if api:
        submissions.reconcile(study)
    cancel(study)
    people = (
        study.participants.filter(kind=Participant.Kind.PERSON, status=Participant.Status.COMPLETED, bonus=None)
        .exclude(submission_id="")
        .exclude(platform_status__in=[submissions.RETURNED, submissions.REJECTED, submissions.ABSENT])
        .annotate(successes=Count("trials", filter=Q(trials__success=True, trials__stimulus__role=Stimulus.Role.ROUTE)))
        .order_by("id")
    )
    due = [(person, cents) for person in people if (cents := flat + for_each_success * person.successes) > 0]
    if not due:
        raise InputError("Nobody is due a bonus: everyone who completed has had one, or theirs would be zero.")
    for first in range(0, len(due), MAX_BONUSES):
        part = due[first : first + MAX_BONUSES]
        lines = [(person.submission_id, cents) for person, cents in part]
        remote_id, total = api.prepare_bonuses(lines) if api else ("", sum(cents for _, cents in part))
        try:
            with transaction.atomic():
                payment = Payment.objects.create(study=study, remote_id=remote_id, cents=total)
                Bonus.objects.bulk_create(Bonus(payment=payment, participant=p, cents=cents) for p, cents in part)
        except IntegrityError:
            raise InputError("Someone else is preparing bonuses for these participants.") from None


def cancel(study: Study) -> None:
    _release(study.payments.filter(status=Status.PREPARED))


def confirm(study: Study, payment_ids: Collection[int], user: User) -> int:
    """Pay exactly the payments whose total the researcher saw. Gives the cents paid or handed over."""
    total = 0
    for payment in study.payments.filter(id__in=payment_ids, status=Status.PREPARED):
        api = submissions.api_for(study) if payment.remote_id else None
        row = Payment.objects.filter(id=payment.id)
        # This commits before the call, and only one request can make the change. Whatever happens next, be it a
        # second click, a time-out or a crash, nothing finds this payment prepared again.
        with transaction.atomic(durable=True):
            if not row.filter(status=Status.PREPARED).update(
                status=Status.SENT if api else Status.EXPORTED, changed_at=timezone.now()
            ):
                continue
            action = f"Confirmed bonuses of {payment.cents / 100:.2f} {study.config.recruitment.currency}"
            Decision.objects.create(study=study, user=user, action=action)
        if api:
            try:
                api.pay(payment.remote_id)
            except NotDone as error:
                _release(row)
                raise InputError(f"{error} Those bonuses were not paid, and can be prepared again.") from None
            except Unanswered as error:
                raise InputError(f"{error} It may have paid, so nothing is sent again. Check on Prolific.") from None
            row.update(status=Status.PAID)
        total += payment.cents
    return total


@transaction.atomic
def settle(payment: Payment, user: User, *, was_paid: bool) -> None:
    """Record what the researcher found on Prolific about a payment whose outcome was unknown."""
    row = Payment.objects.filter(id=payment.id, status=Status.SENT, changed_at__lt=timezone.now() - IN_FLIGHT)
    if not row.exists():
        raise InputError("That payment may still be under way. Wait two minutes, and check on Prolific again.")
    if was_paid:
        row.update(status=Status.PAID)
    else:
        _release(row)
    action = f"Recorded payment {payment.remote_id} as {'paid' if was_paid else 'not paid'}"
    Decision.objects.create(study=payment.study, user=user, action=action)


def csv_of(payment: Payment) -> str:
    return bonus_lines(list(payment.bonuses.order_by("id").values_list("participant__submission_id", "cents"))) + "\n"


@transaction.atomic
def _release(payments: QuerySet[Payment]) -> None:
    """Locked first, or a payment that is confirmed between Django's reading and its deleting would lose its record."""
    Payment.objects.filter(id__in=list(payments.select_for_update().values_list("id", flat=True))).delete()
