from functools import cached_property

from django.conf import settings
from django.db import models

from navcore.spans import Span
from navcore.verdicts import Verdict as CoreVerdict
from navstudy.models.scenes import Scene

DETECTOR, GOLD = "detector", "gold"  # the sources of spans whose names are fixed
# These begin the name of a set, or the slug of a study, that is kept out of sight. No other name has a tab.
HIDDEN = "\t"
IMPORTING, DISCARDED = f"{HIDDEN}importing ", f"{HIDDEN}discarded "


class VisibleSets(models.Manager["TaskSet"]):
    def get_queryset(self) -> models.QuerySet[TaskSet]:
        return super().get_queryset().exclude(name__startswith=HIDDEN)


class TaskSet(models.Model):
    name = models.CharField(max_length=100)
    # A set imported by command has no owner, and every researcher can use it.
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    objects = VisibleSets()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["owner", "name"], name="one_set_of_each_name_for_an_owner"),
            models.UniqueConstraint(
                fields=["name"], condition=models.Q(owner=None), name="one_common_set_of_each_name"
            ),
        ]

    def __str__(self) -> str:
        return self.name


class Task(models.Model):
    """The route and the text do not change while a launched study uses the set.

    Spans are stored as navcore.spans.Span.to_json gives them.
    """

    class Origin(models.TextChoices):
        SPEAKER = "speaker"
        HUMAN = "human"

    task_set = models.ForeignKey(TaskSet, models.CASCADE, related_name="tasks")
    instr_id = models.CharField(max_length=255)
    path_id = models.CharField(max_length=255)
    scene = models.ForeignKey(Scene, models.PROTECT, related_name="tasks")
    path = models.JSONField()
    heading = models.FloatField()
    instruction = models.TextField()  # empty for a route that has none yet
    language = models.CharField(max_length=40, blank=True)
    tags = models.JSONField(default=dict)  # the researcher's own columns, as text
    object_id = models.CharField(max_length=200, blank=True)  # REVERIE's target
    spans = models.JSONField(null=True)  # [start, end] of the phrases to judge
    gold = models.JSONField(null=True)  # the hallucinations; null is unlabelled
    highlights = models.JSONField(default=dict)  # that came with the task's file, by source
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

    @cached_property
    def judged(self) -> dict[str, CoreVerdict]:
        """Its verdicts by source. services.tasks.sources.with_verdicts fills this for many tasks in one query."""
        return {row.source: row.core for row in self.verdicts.all()}

    def verdict(self, source: str) -> CoreVerdict | None:
        """What any source says of this task: a model, an uploaded file, or highlights that came with the task."""
        if source in self.highlights and source not in self.judged:
            return CoreVerdict(tuple(map(Span.from_json, self.highlights[source])))
        return self.judged.get(source)

    def gold_spans(self) -> list[Span]:
        """In order and apart. Of those that overlap, as a few of HEAR's do, every page shows the longer."""
        kept: list[Span] = []
        for span in sorted(map(Span.from_json, self.gold or []), key=lambda span: (span.start - span.end, span.start)):
            if not any(map(span.overlaps, kept)):
                kept.append(span)
        return sorted(kept, key=lambda span: span.start)


class Verdict(models.Model):
    """What one named source said of one task. navcore.verdicts.Verdict explains the fields."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="verdicts")
    source = models.CharField(max_length=120)
    spans = models.JSONField(default=list)
    threshold = models.FloatField()
    version = models.CharField(max_length=200, blank=True)
    evidence = models.CharField(max_length=100, blank=True)
    error = models.TextField(blank=True)
    model = models.JSONField(default=dict)
    reasons = models.JSONField(null=True)
    reasons_reviewed = models.BooleanField(default=False)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["task", "source"], name="one_verdict_from_each_source")]

    @classmethod
    def of(cls, task_id: int, source: str, verdict: CoreVerdict) -> Verdict:
        stored = {"spans": [span.to_json() for span in verdict.spans], "error": verdict.error or ""}
        return cls(task_id=task_id, source=source, **(vars(verdict) | stored))

    @property
    def core(self) -> CoreVerdict:
        spans, reasons = tuple(map(Span.from_json, self.spans)), None if self.reasons is None else tuple(self.reasons)
        found = (self.threshold, self.version, self.evidence, self.error or None, self.model)
        return CoreVerdict(spans, *found, reasons, self.reasons_reviewed)


class TaskSetUse(models.Model):
    """Binds a name in a study's config to a set. Names are per owner, so a set is never looked up by its name."""

    study = models.ForeignKey("Study", models.CASCADE, related_name="task_set_uses")
    task_set = models.ForeignKey(TaskSet, models.CASCADE, related_name="uses")
    name = models.CharField(max_length=100)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="one_set_for_each_name_in_a_study")]
