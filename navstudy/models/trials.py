from django.db import models

from navstudy.models.participants import Participant
from navstudy.models.studies import Stimulus


class TrialQuerySet(models.QuerySet["Trial"]):
    def counted(self) -> TrialQuerySet:
        """The trials that results are made of: answered study routes of participants who are not excluded."""
        return self.filter(stimulus__role=Stimulus.Role.ROUTE, answered=True, participant__exclusion="")


class Trial(models.Model):
    """One participant on one route. All but its first three fields derive from its events."""

    participant = models.ForeignKey(Participant, models.CASCADE, related_name="trials")
    stimulus = models.ForeignKey(Stimulus, models.CASCADE, related_name="trials")
    number = models.SmallIntegerField()  # the order of play: routes count from 1, and practice attempts end at 0

    progress = models.JSONField(default=dict)  # the kind's Progress after the last event
    started_at = models.DateTimeField(null=True)
    finished = models.BooleanField(default=False)  # no more events can come
    answered = models.BooleanField(default=False)  # it has its result, though ratings may still be due

    # Set when the participant answers. Imported trials lack what was not published.
    passed = models.BooleanField(null=True)  # by the kind's standard for practice and check tasks
    path = models.JSONField(null=True)
    seconds = models.FloatField(null=True)

    # The scores of a walk, where participants find their own way.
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
