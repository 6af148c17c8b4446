import hashlib
import json
from collections.abc import Iterable

from django.db import models

from navstudy.models.scenes import Scene
from navstudy.models.studies import Study
from navstudy.models.tasks import Task


class RegisteredModel(models.Model):
    """A model that an admin has made available to every researcher: an endpoint, or an uploaded checkpoint."""

    class Kind(models.TextChoices):
        ENDPOINT = "endpoint"  # serves every role
        DETECTOR = "detector", "Detector checkpoint"
        SPEAKER = "speaker", "Speaker checkpoint"
        LISTENER = "listener", "Listeners checkpoint"

    name = models.CharField(max_length=100, unique=True)
    kind = models.CharField(max_length=10, choices=Kind)
    created_at = models.DateTimeField(auto_now_add=True)

    # An endpoint's, as in navmodels.endpoint.address.Endpoint.
    url = models.CharField(max_length=500, blank=True)
    served_as = models.CharField(max_length=200, blank=True)
    sealed_key = models.TextField(blank=True)
    concurrency = models.PositiveSmallIntegerField(default=8)
    picture_size = models.PositiveSmallIntegerField(default=512)
    parameters = models.JSONField(default=dict)
    prompts = models.JSONField(default=dict)  # by role, where they are not ours
    allowed_scenes = models.ManyToManyField(Scene, related_name="+")

    # A checkpoint is a few megabytes. In the database, backups hold it and every worker has it.
    weights = models.BinaryField(default=b"")

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class Metric(models.Model):
    """Scores that are meant to predict how well people follow a study's instructions."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="metrics")
    name = models.CharField(max_length=120)
    scores = models.JSONField()  # by key_of
    model = models.JSONField(default=dict)  # the listener that gave them, with its prompt; empty for an upload

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="one_metric_of_each_name")]

    @staticmethod
    def key_of(task: Task) -> str:
        """A score is of these words for this route: it lapses if they are edited, and holds in another home."""
        return hashlib.sha256(json.dumps([task.instr_id, task.path, task.instruction]).encode()).hexdigest()[:16]

    def scores_of(self, tasks: Iterable[Task]) -> dict[int, float]:
        return {task.id: self.scores[key] for task in tasks if (key := self.key_of(task)) in self.scores}
