from django.db import models

from navstudy.models.participants import Participant
from navstudy.models.studies import Stimulus


class TrialQuerySet(models.QuerySet["Trial"]):
    def counted(self) -> "TrialQuerySet":
        """The trials that results are made of: scored study routes of participants who are not excluded."""
        return self.filter(stimulus__role=Stimulus.Role.ROUTE, success__isnull=False, participant__exclusion="")


class Trial(models.Model):
    """One participant on one route. All but its first three fields derive from its events."""

    participant = models.ForeignKey(Participant, models.CASCADE, related_name="trials")
    stimulus = models.ForeignKey(Stimulus, models.CASCADE, related_name="trials")
    number = models.SmallIntegerField()  # the order of play: routes count from 1, and practice attempts end at 0

    progress = models.JSONField(default=dict)  # services.trials.trial_log.Progress after the last event
    started_at = models.DateTimeField(null=True)
    finished = models.BooleanField(default=False)  # stopped and rated

    # Set when the participant stops. Imported trials lack what was not published.
    path = models.JSONField(null=True)
    seconds = models.FloatField(null=True)
    checks = models.PositiveIntegerField(null=True)
    success = models.BooleanField(null=True)
    oracle_success = models.BooleanField(null=True)
    nav_error = models.FloatField(null=True)
    path_length = models.FloatField(null=True)
    spl = models.FloatField(null=True)
    ndtw = models.FloatField(null=True)
    sdtw = models.FloatField(null=True)
    cls = models.FloatField(null=True)

    objects = TrialQuerySet.as_manager()

    class Meta:
        ordering = ["participant_id", "number"]
        constraints = [models.UniqueConstraint(fields=["participant", "number"], name="one_trial_in_each_place")]
