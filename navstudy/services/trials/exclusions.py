"""Taking a participant out of the results, for now or for good."""

from django.contrib.auth.models import User
from django.db import connection, transaction

from navcore.errors import InputError
from navstudy.models import Decision, Participant, Payment
from navstudy.services.export.deliveries import discard_exports
from navstudy.services.pay import ledger
from navstudy.services.studies.lifecycle import locked
from navstudy.services.trials.enrolment import reseat


@transaction.atomic
def exclude(participant: Participant, reason: str, user: User | None) -> None:
    """Their slot is free again. They are not told, can finish, and can be paid."""
    reason = reason.replace("\0", "").strip()
    if not 0 < len(reason) <= 1000:
        raise InputError("An exclusion needs a reason of at most 1,000 characters.")
    Participant.objects.filter(id=participant.id).update(exclusion=reason, holds_slot=False)
    Decision.objects.create(
        study=participant.study, participant=participant, user=user, action="Excluded", reason=reason
    )


@transaction.atomic
def reinstate(participant: Participant, user: User | None) -> None:
    """They get their slot back if it is still free, and are an extra otherwise."""
    study = locked(participant.study)
    row = study.participants.filter(id=participant.id)
    if not row.exclude(exclusion="").update(exclusion=""):
        return
    reseat(study)
    Decision.objects.create(study=study, participant=participant, user=user, action="Reinstated")


def erase(participant: Participant, user: User) -> None:
    """Their ids, trials, events and decisions go. What they were paid stays in the ledger, without their name."""
    with transaction.atomic():
        study = locked(participant.study)
        row = Participant.objects.select_for_update().filter(id=participant.id)
        if not list(row):  # waits for their events in flight
            return
        if study.config.recruitment.platform == "prolific" and participant.external_id:
            ledger.entry(participant, ledger.Action.ERASED, user=user).save()
        Payment.objects.filter(status=Payment.Status.PREPARED, bonuses__participant=participant).delete()
        row.delete()
        discard_exports(study)
        Decision.objects.create(study=participant.study, user=user, action="Erased a participant")
    if connection.vendor == "sqlite":  # older copies of their rows are still in the write-ahead log
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
