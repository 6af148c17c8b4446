"""Keeping up with the platforms in the background. Workers do this beside their jobs, so no long job delays it."""

import logging
from contextlib import suppress
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from navcore.errors import InputError
from navstudy.models import Credential, Payment, ProlificStudy, Study
from navstudy.services.pay import bonuses, connection, submissions

log = logging.getLogger(__name__)

WHILE_BUSY = timedelta(seconds=20)
WHILE_IDLE = timedelta(minutes=10)
UNDER_WAY = ("", "RESERVED", "ACTIVE", submissions.APPROVAL_SENT)
LAST_CHANGES = timedelta(days=30)  # Prolific approves by itself after 21


def keep_up() -> None:
    """Reconcile each study that is due. Of several workers, the one that moves `tried_at` does it."""
    for study in Study.objects.filter(id__in=Credential.objects.values("study_id"), launched_at__isnull=False):
        if not connection.is_connected(study) or (interval := _interval(study)) is None:
            continue
        side, now = connection.side_of(study), timezone.now()
        due = ProlificStudy.objects.filter(Q(tried_at=None) | Q(tried_at__lt=now - interval), id=side.id)
        if not due.exists() or not due.update(tried_at=now):
            continue
        try:
            submissions.reconcile(study)
        except InputError as error:
            if str(error) != side.error:
                log.warning("Study %s is not in step with Prolific: %s", study.slug, error)
            continue
        with suppress(InputError):  # the bonuses stay "being paid", and are looked for again
            bonuses.verify(study)


def _interval(study: Study) -> timedelta | None:
    now = timezone.now()
    recent = study.participants.filter(joined_at__gt=now - LAST_CHANGES)
    unsettled = list(study.payments.filter(status__in=Payment.UNSETTLED))
    if (
        study.status == Study.Status.OPEN
        or any(not payment.overdue for payment in unsettled)
        or recent.filter(kind="person", platform_status__in=UNDER_WAY).exists()
    ):
        return WHILE_BUSY
    return WHILE_IDLE if unsettled or recent.exists() or study.status == Study.Status.PAUSED else None
