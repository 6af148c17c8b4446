from datetime import timedelta
from typing import Any, NoReturn

from django.conf import settings
from django.db import models
from django.utils import timezone

from navstudy.models.participants import Participant
from navstudy.models.studies import Study

IN_FLIGHT = timedelta(minutes=1)  # longer than a call to pay can last
SETTLING = timedelta(minutes=15)  # Prolific pays "over the next minutes"


class Credential(models.Model):
    """A platform's token, encrypted with the home's secret, and kept apart from anything that is shown or exported."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="+")
    sealed = models.TextField()


class Payment(models.Model):
    """Up to 200 bonuses that are paid together."""

    class Status(models.TextChoices):
        PREPARED = "prepared", "Awaiting your confirmation"
        SENT = "sent", "Outcome unknown"  # stored before the call that pays, and left so by a time-out or a crash
        ACCEPTED = "accepted", "Being paid"  # Prolific took the order, and does not show every bonus yet
        PAID = "paid", "Paid"
        EXPORTED = "exported", "Handed over as CSV"

    UNSETTLED = (Status.SENT, Status.ACCEPTED)

    study = models.ForeignKey(Study, models.CASCADE, related_name="payments")
    status = models.CharField(max_length=10, choices=Status, default=Status.PREPARED)
    remote_id = models.CharField(max_length=64, blank=True)  # empty for a CSV
    cents = models.PositiveBigIntegerField()  # with the platform's fees, where it has stated them
    currency = models.CharField(max_length=3, default="")
    changed_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]

    @property
    def overdue(self) -> bool:
        """It has had time to show on Prolific, and has not."""
        return self.status in self.UNSETTLED and self.changed_at < timezone.now() - SETTLING

    @property
    def being_paid(self) -> bool:
        calling = self.status == self.Status.SENT and self.changed_at > timezone.now() - IN_FLIGHT
        return calling or (self.status == self.Status.ACCEPTED and not self.overdue)

    @property
    def label(self) -> str:
        if self.status in self.UNSETTLED:
            return str((self.Status.ACCEPTED if self.being_paid else self.Status.SENT).label)
        return self.get_status_display()


class Bonus(models.Model):
    """The database allows one for each person and purpose, so no race, retry or erasure can make a second."""

    class Purpose(models.TextChoices):
        BONUS = "bonus"
        REWARD = "reward"  # in place of the reward, for a submission that Prolific will not approve

    study = models.ForeignKey(Study, models.CASCADE, related_name="bonuses")
    payment = models.ForeignKey(Payment, models.CASCADE, related_name="bonuses")
    participant = models.ForeignKey(Participant, models.SET_NULL, null=True, related_name="bonuses")
    payee = models.CharField(max_length=64)  # see services.pay.ledger.payee_of
    purpose = models.CharField(max_length=10, choices=Purpose, default=Purpose.BONUS)
    cents = models.PositiveIntegerField()
    paid = models.BooleanField(default=False)  # seen on Prolific, or vouched for by a researcher

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["study", "payee", "purpose"], name="one_bonus_for_each_person")]


class LedgerQuerySet(models.QuerySet["LedgerEntry"]):
    def update(self, **values: Any) -> NoReturn:
        raise TypeError("the ledger is append-only")

    def delete(self) -> NoReturn:
        raise TypeError("the ledger is append-only")


class LedgerEntry(models.Model):
    """One fact about one person's pay. Entries are only ever added; erasing someone takes their name off theirs."""

    class Action(models.TextChoices):
        APPROVAL_SENT = "approval_sent", "Approval sent"
        APPROVED = "approved", "Reward approved"
        REJECTED = "rejected", "Rejected"
        RETURN_REQUESTED = "return_requested", "Asked to return"
        BONUS_SENT = "bonus_sent", "Bonus sent"
        BONUS_PAID = "bonus_paid", "Bonus paid"
        BONUS_NOT_PAID = "bonus_not_paid", "Bonus not paid"
        BONUS_HANDED_OVER = "bonus_handed_over", "Bonus handed over as CSV"
        CREDITED = "credited", "SONA credit granted"
        ERASED = "erased", "Data erased"

    SPENDING = (Action.APPROVED, Action.BONUS_PAID, Action.BONUS_HANDED_OVER)  # summing these counts all money once

    study = models.ForeignKey(Study, models.CASCADE, related_name="ledger")
    participant = models.ForeignKey(Participant, models.SET_NULL, null=True, related_name="ledger")
    payee = models.CharField(max_length=64, blank=True)
    action = models.CharField(max_length=20, choices=Action)
    cents = models.PositiveIntegerField(null=True)  # without the platform's fees
    currency = models.CharField(max_length=3, blank=True)
    note = models.CharField(max_length=200, blank=True)  # never about the person
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    at = models.DateTimeField(default=timezone.now)

    objects = LedgerQuerySet.as_manager()

    class Meta:
        ordering = ["id"]

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise TypeError("the ledger is append-only")
        super().save(*args, **kwargs)

    def delete(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("the ledger is append-only")
