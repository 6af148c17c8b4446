from django.conf import settings
from django.db import models
from django.utils import timezone

from navstudy.models.studies import Study
from navstudy.models.tasks import TaskSet

WAITING = "Waiting for a worker"


class Job(models.Model):
    """The row is the truth about a job; a message on the queue only wakes a worker."""

    class Kind(models.TextChoices):
        ANNOTATE = "annotate", "Running the detector"
        EXPLAIN = "explain", "Wording reasons"
        GENERATE = "generate", "Writing and ranking instructions"
        PREDICT = "predict", "Running the simulated listeners"
        RUN_MODEL = "run_model", "Running a model"
        TRY_MODEL = "try_model", "Trying the model"
        LAUNCH = "launch", "Launching"
        DRY_RUN = "dry_run", "Simulating participants"
        SCENE = "scene", "Working on a scene"
        EXPORT = "export", "Exporting"
        GRANT_CREDIT = "grant_credit", "Granting SONA credit"

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    kind = models.CharField(max_length=20, choices=Kind)
    study = models.ForeignKey(Study, models.CASCADE, null=True, related_name="jobs")
    task_set = models.ForeignKey(TaskSet, models.CASCADE, null=True, related_name="jobs")
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+")
    arguments = models.JSONField(default=dict)
    result = models.JSONField(null=True)
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    expected_seconds = models.FloatField(default=30)  # a rough guess, so that short jobs can go first
    attempts = models.PositiveSmallIntegerField(default=0)
    stage = models.CharField(max_length=200, default=WAITING)
    done = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)
    touched_at = models.DateTimeField(default=timezone.now)  # last sent to the queue, or last heard from its worker

    class Meta:
        ordering = ["id"]

    @property
    def pending(self) -> bool:
        return self.status in (self.Status.QUEUED, self.Status.RUNNING)
