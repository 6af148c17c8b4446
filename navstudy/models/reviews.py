"""What researchers decide about participants' work. Trials themselves hold only what their events give."""

from django.db import models

from navstudy.models.studies import Stimulus
from navstudy.models.trials import Trial


class Acceptance(models.Model):
    """Whether a written instruction goes into the study's task set."""

    trial = models.OneToOneField(Trial, models.CASCADE, related_name="acceptance")
    accepted = models.BooleanField()


class Settlement(models.Model):
    """The gold labels of a marked instruction, in place of the vote."""

    stimulus = models.OneToOneField(Stimulus, models.CASCADE, related_name="settlement")
    gold = models.JSONField()
