from django.conf import settings
from django.db import models

from navstudy.models.scenes import Scene


class TaskSet(models.Model):
    name = models.CharField(max_length=100, unique=True)
    # A set imported by command has no owner, and every researcher can use it.
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name


class Task(models.Model):
    """The route and the text never change. Spans are stored as navcore.spans.Span.to_json gives them."""

    class Origin(models.TextChoices):
        SPEAKER = "speaker"
        HUMAN = "human"

    task_set = models.ForeignKey(TaskSet, models.CASCADE, related_name="tasks")
    instr_id = models.CharField(max_length=255)
    path_id = models.CharField(max_length=255)
    scene = models.ForeignKey(Scene, models.PROTECT, related_name="tasks")
    path = models.JSONField()
    heading = models.FloatField()
    instruction = models.TextField()
    language = models.CharField(max_length=40, blank=True)
    spans = models.JSONField(null=True)  # [start, end] of the phrases to judge
    gold = models.JSONField(null=True)  # the hallucinations; null is unlabelled
    highlights = models.JSONField(default=dict)  # imported from markup, by source
    detection = models.JSONField(null=True)  # {version, threshold, evidence, spans, error}
    reasons = models.JSONField(null=True)  # for each flagged span: {start, end, candidates: [{text, pex}], chosen}
    reasons_reviewed = models.BooleanField(default=False)
    # For generated tasks: who wrote the instruction, and the mean nDTW of the simulated listeners that ranked it.
    origin = models.CharField(max_length=10, blank=True, choices=Origin)
    listener_score = models.FloatField(null=True)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["task_set", "instr_id"], name="one_task_for_each_id")]

    @property
    def route(self) -> tuple[int, tuple[str, ...]]:
        """Equal for tasks that describe the same walk, whatever their ids."""
        return self.scene_id, tuple(self.path)
