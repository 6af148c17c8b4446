from django.db import models

from navstudy.models.participants import Participant
from navstudy.models.studies import Study


class Credential(models.Model):
    """A platform's token, encrypted with the home's secret, and kept apart from anything that is shown or exported."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="+")
    sealed = models.TextField()


class Payment(models.Model):
    """Up to 200 bonuses that are paid together."""

    class Status(models.TextChoices):
        PREPARED = "prepared", "Awaiting your confirmation"
        SENT = "sent", "Outcome unknown"  # stored before the call that pays, and left so by a time-out or a crash
        PAID = "paid", "Paid"
        EXPORTED = "exported", "Handed over as CSV"

    study = models.ForeignKey(Study, models.CASCADE, related_name="payments")
    status = models.CharField(max_length=10, choices=Status, default=Status.PREPARED)
    remote_id = models.CharField(max_length=64, blank=True)  # empty for a CSV
    cents = models.PositiveBigIntegerField()  # with the platform's fees, where it has stated them
    changed_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]


class Bonus(models.Model):
    """The database allows one for each participant, so no race or retry can make a second."""

    payment = models.ForeignKey(Payment, models.CASCADE, related_name="bonuses")
    participant = models.OneToOneField(Participant, models.CASCADE, related_name="bonus")
    cents = models.PositiveIntegerField()
