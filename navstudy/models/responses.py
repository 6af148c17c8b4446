from django.db import models
from django.utils import timezone

from navstudy.models.participants import Participant


class Response(models.Model):
    """One participant's answers to one questionnaire. It is written once, whole."""

    class Part(models.TextChoices):
        BEFORE = "before"
        AFTER = "after"

    participant = models.ForeignKey(Participant, models.CASCADE, related_name="responses")
    part = models.CharField(max_length=6, choices=Part)
    answers = models.JSONField()  # by the id of each question or item; a label is its number, counting from 1
    answered_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["participant", "part"], name="one_response_to_each_part")]
