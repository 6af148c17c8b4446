"""Bonuses: prepare, confirm the total, pay once, and see each one arrive on Prolific."""

from collections.abc import Collection, Iterable
from contextlib import suppress

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.db.models import Count, Q
from django.utils import timezone

from navcore.errors import InputError
from navstudy.kinds import kind_of
from navstudy.models import Bonus, Decision, LedgerEntry, Participant, Payment, Study
from navstudy.models.payments import IN_FLIGHT, SETTLING
from navstudy.recruitment.prolific_api import MAX_BONUSES, NotDone, ProlificError, Unanswered, bonus_lines
from navstudy.services.pay import approvals, connection, ledger, submissions
from navstudy.services.pay.ledger import Action
from navstudy.services.studies.lifecycle import locked

Status, Purpose = Payment.Status, Bonus.Purpose


def prepare(study: Study, flat: int, for_each_success: int, *, by_api: bool) -> None:
    """In cents, for everyone who completed and has had no bonus. Replaces what was prepared and not confirmed."""
    _refresh(study, required=by_api)
    people = (
        study.participants.filter(kind=Participant.Kind.PERSON, status=Participant.Status.COMPLETED)
        .exclude(submission_id="")
        .exclude(platform_status__in=submissions.NO_BONUS)
    )
    successes = kind_of(study.config).successes(study)
    amounts = [(person, flat + for_each_success * successes[person.id]) for person in people]
    if not _prepare(study, amounts, Purpose.BONUS, by_api):
        raise InputError("Nobody is due a bonus: everyone who completed has had one, or theirs would be zero.")


def prepare_rewards(study: Study, pseudonyms: Collection[str]) -> None:
    """The reward, as a bonus, for people who completed here and whose submission timed out or was returned."""
    _refresh(study, required=True)
    reward = connection.reward_of(study) or 0
    due = [(person, reward) for person in approvals.unrewarded(study) if person.pseudonym in pseudonyms]
    if not _prepare(study, due, Purpose.REWARD, by_api=True):
        raise InputError("Nobody who is ticked is still owed the reward.")


def _prepare(study: Study, amounts: list[tuple[Participant, int]], purpose: str, by_api: bool) -> bool:
    submissions.discard_prepared(study)
    had = set(study.bonuses.filter(purpose=purpose).values_list("payee", flat=True))
    due = [
        Bonus(study=study, participant=person, payee=payee, purpose=purpose, cents=cents)
        for person, cents in amounts
        if cents > 0 and (payee := ledger.payee_of(study, person.external_id)) not in had
    ]
    parts = [due[first : first + MAX_BONUSES] for first in range(0, len(due), MAX_BONUSES)]
    try:
        quotes = [
            connection.api_for(study).prepare_bonuses(_lines(part)) if by_api else ("", sum(b.cents for b in part))
            for part in parts
        ]
    except ProlificError as error:
        raise InputError(f"{error} No bonus was prepared or paid.") from None
    currency = connection.currency_of(study)
    try:
        with transaction.atomic():
            for part, (remote_id, cents) in zip(parts, quotes, strict=True):
                payment = Payment.objects.create(study=study, remote_id=remote_id, cents=cents, currency=currency)
                for bonus in part:
                    bonus.payment = payment
                Bonus.objects.bulk_create(part)
    except IntegrityError:
        raise InputError("Someone else is preparing bonuses for these participants.") from None
    return bool(due)


def _refresh(study: Study, *, required: bool) -> None:
    """A CSV is the way to pay without Prolific's API, so it makes do with the statuses that we have."""
    if required:
        submissions.reconcile(study)
    elif connection.is_connected(study):
        with suppress(InputError):
            submissions.reconcile(study)


def confirm(study: Study, payment_ids: Collection[int], user: User) -> int:
    """Pay exactly the payments whose total the researcher saw. Gives the cents that this call sent or handed over."""
    chosen = study.payments.filter(id__in=payment_ids, status=Status.PREPARED)
    if chosen.exists():
        try:
            _refresh(study, required=chosen.exclude(remote_id="").exists())  # which cancels an outdated total
        except InputError as error:
            raise InputError(f"{error} Nothing was paid.") from None
    payments = list(chosen.annotate(people=Count("bonuses")).order_by("id"))
    everyone, sent, cents = sum(payment.people for payment in payments), 0, 0
    for payment in payments:
        try:
            if not _send(payment, user):
                break  # another request got here first, and sends the rest in order
        except ProlificError as error:
            before = f"{sent} of {everyone} bonuses were sent, for {_money(cents, payment)}. " if sent else ""
            outcome = (
                f"{_count(payment.people)} {'was' if payment.people == 1 else 'were'} not paid. Prepare again to retry."
                if isinstance(error, NotDone)
                else f"{_count(payment.people)} may have been paid, so nothing is sent again. We will check."
            )
            unsent = everyone - sent - payment.people
            after = f" The last {unsent} were not sent, and await your confirmation." if unsent else ""
            raise InputError(f"{error} {before}{outcome}{after}") from None
        sent, cents = sent + payment.people, cents + payment.cents
    return cents


def _send(payment: Payment, user: User) -> bool:
    study, row = payment.study, Payment.objects.filter(id=payment.id)
    api = connection.api_for(study) if payment.remote_id else None
    # This commits before the call, and only one request can make the change. Whatever happens next, be it a second
    # click, a time-out or a crash, nothing finds this payment prepared again.
    with transaction.atomic(durable=True):
        locked(study)
        status = Status.SENT if api else Status.EXPORTED
        if not row.filter(status=Status.PREPARED).update(status=status, changed_at=timezone.now()):
            return False
        _enter(payment, payment.bonuses.all(), Action.BONUS_SENT if api else Action.BONUS_HANDED_OVER, user)
    what = f"{_count(payment.bonuses.count())}, {_money(payment.cents, payment)} in all"
    if api:
        try:
            api.pay(payment.remote_id)
        except NotDone as error:
            _release(payment, user, "refused by Prolific")
            Decision.objects.create(study=study, user=user, action=f"Could not pay {what}", reason=str(error))
            raise
        except Unanswered as error:
            row.filter(status=Status.SENT).update(changed_at=timezone.now() - IN_FLIGHT)  # no call is under way now
            Decision.objects.create(study=study, user=user, action=f"Sent {what}, with no answer", reason=str(error))
            raise
        row.filter(status=Status.SENT).update(status=Status.ACCEPTED)
    Decision.objects.create(study=study, user=user, action=f"{'Sent' if api else 'Handed over'} {what}")
    return True


def verify(study: Study, *, seconds: float | None = None) -> None:
    """Look for each bonus that was sent among its submission's payments on Prolific."""
    unseen = study.bonuses.filter(payment__status__in=Payment.UNSETTLED, paid=False)
    if not (bonuses := list(unseen.select_related("participant", "payment"))):
        return
    api, of_erased = connection.api_for(study, seconds=seconds), {}
    if any(bonus.participant is None for bonus in bonuses):
        of_erased = {ledger.payee_of(study, found.participant_id): found.id for found in api.submissions()}
    for bonus in bonuses:
        submission = bonus.participant.submission_id if bonus.participant else of_erased.get(bonus.payee)
        # Their reward and their bonus may be the same sum, and then each needs a payment of its own.
        alike = study.bonuses.filter(payee=bonus.payee, cents=bonus.cents).exclude(id=bonus.id)
        earlier = alike.filter(Q(paid=True) | Q(payment__status=Status.EXPORTED)).count()
        if submission and api.bonuses_paid(submission).count(bonus.cents) > earlier:
            _mark_paid(bonus.payment, [bonus.id], None)


def settle(payment: Payment, user: User, *, was_paid: bool) -> None:
    """Record what a researcher found out about a payment that has not shown on Prolific in time."""
    if not payment.overdue:
        minutes = SETTLING.seconds // 60
        raise InputError(f"That payment is settled, or may still be under way: Prolific is given {minutes} minutes.")
    study = payment.study
    if was_paid:
        _mark_paid(payment, payment.bonuses.values_list("id", flat=True), user)
    else:
        try:
            verify(study)
        except InputError as error:
            raise InputError(f"{error} Until it can be asked, no bonus can be marked as unpaid.") from None
        if not _release(payment, user, "not found on Prolific"):
            raise InputError("Prolific shows that those bonuses were paid.")
    action = f"Recorded payment {payment.remote_id} as {'paid' if was_paid else 'not paid'}"
    Decision.objects.create(study=study, user=user, action=action)


def csv_of(payment: Payment) -> str:
    return bonus_lines(_lines(payment.bonuses.select_related("participant"))) + "\n"


def _lines(bonuses: Iterable[Bonus]) -> list[tuple[str, int]]:
    return [(bonus.participant.submission_id if bonus.participant else ledger.ERASED, bonus.cents) for bonus in bonuses]


@transaction.atomic
def _mark_paid(payment: Payment, bonus_ids: Iterable[int], user: User | None) -> None:
    locked(payment.study)
    unseen = Bonus.objects.filter(payment_id=payment.id, paid=False)
    _enter(payment, unseen.filter(id__in=bonus_ids), Action.BONUS_PAID, user)
    unseen.filter(id__in=bonus_ids).update(paid=True)
    if not unseen.exists():
        Payment.objects.filter(id=payment.id).update(status=Status.PAID)


@transaction.atomic
def _release(payment: Payment, user: User, why: str) -> bool:
    """Those of a payment's bonuses that were not paid can be prepared again. Says whether there were any."""
    locked(payment.study)
    row, bonuses = Payment.objects.filter(id=payment.id), Bonus.objects.filter(payment_id=payment.id)
    if not (unpaid := list(bonuses.filter(paid=False))):
        return False
    _enter(payment, unpaid, Action.BONUS_NOT_PAID, user, why)
    bonuses.filter(paid=False).delete()
    if paid := sum(bonuses.values_list("cents", flat=True)):
        share = paid / (paid + sum(bonus.cents for bonus in unpaid))  # fees are in proportion
        row.update(status=Status.PAID, cents=round(payment.cents * share))
    else:
        row.delete()
    return True


def _enter(payment: Payment, bonuses: Iterable[Bonus], action: Action, user: User | None, why: str = "") -> None:
    name = f"Payment {payment.remote_id}" if payment.remote_id else f"CSV {payment.id}"
    LedgerEntry.objects.bulk_create(
        LedgerEntry(
            study=payment.study,
            participant_id=bonus.participant_id,
            payee=bonus.payee,
            action=action,
            cents=bonus.cents,
            currency=payment.currency,
            note=", ".join(filter(None, [name, "in place of the reward" * (bonus.purpose == Purpose.REWARD), why])),
            user=user,
        )
        for bonus in bonuses
    )


def _count(bonuses: int) -> str:
    return "1 bonus" if bonuses == 1 else f"{bonuses} bonuses"


def _money(cents: int, payment: Payment) -> str:
    return f"{cents / 100:,.2f} {payment.currency}"
