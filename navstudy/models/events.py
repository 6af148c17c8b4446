from django.db import models

from navstudy.models.trials import Trial


class Event(models.Model):
    """Append-only. Each kind of trial defines its events and their data."""

    trial = models.ForeignKey(Trial, models.CASCADE, related_name="events", db_index=False)
    seq = models.PositiveIntegerField()
    kind = models.CharField(max_length=12)
    t = models.BigIntegerField(null=True)  # milliseconds into the trial, by the browser's clock; null if imported
    data = models.JSONField()
    received_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["trial_id", "seq"]
        constraints = [models.UniqueConstraint(fields=["trial", "seq"], name="each_event_once")]
