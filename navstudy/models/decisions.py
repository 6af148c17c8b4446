from django.conf import settings
from django.db import models

from navstudy.models.participants import Participant
from navstudy.models.studies import Study


class Decision(models.Model):
    """The log of what researchers did to a study and its participants."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="decisions")
    participant = models.ForeignKey(Participant, models.CASCADE, null=True, related_name="decisions")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    action = models.CharField(max_length=200)
    reason = models.TextField(blank=True)
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]
