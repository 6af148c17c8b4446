import json
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from django.conf import settings
from django.db import models

from navstudy.models.tasks import Task, TaskSet

if TYPE_CHECKING:
    from navstudy.models.config import ConditionConfig, StudyConfig


@lru_cache(maxsize=64)
def _parsed(stored: str) -> StudyConfig:
    """Every page needs one. They are frozen, and so can be shared."""
    from navstudy.models.config import StudyConfig  # commands that need no study start faster without pydantic

    return StudyConfig.model_validate(json.loads(stored))


class Study(models.Model):
    class Status(models.TextChoices):
        DRAFT = "draft"
        PREPARING = "preparing"  # launched, and waiting for a worker to freeze it or to run the detector
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    slug = models.SlugField(unique=True)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    shared_with = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="+")
    status = models.CharField(max_length=10, choices=Status, default=Status.DRAFT)
    stored_config = models.JSONField()
    imported = models.BooleanField(default=False)  # its trials were run elsewhere
    # Of imported results: {rescored}, a line for each published trial whose walk gives other scores, or the {status},
    # {version} and {exported_at} of our own export.
    origin = models.JSONField(default=dict)
    arrivals = models.PositiveIntegerField(null=True)  # browsers shown the consent page, if counted from the launch on
    # Set on the hidden copy of a draft's earlier design, which keeps the dry run that was made with that design.
    earlier_design_of = models.OneToOneField("self", models.CASCADE, null=True, related_name="earlier_design")
    created_at = models.DateTimeField(auto_now_add=True)
    launched_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.slug

    @cached_property
    def config(self) -> StudyConfig:
        return _parsed(json.dumps(self.stored_config))

    @property
    def logged(self) -> bool:
        """Whether navstudy ran the trials, here or elsewhere. Published results lack times, order and design."""
        return not self.imported or "version" in self.origin

    @property
    def status_of_results(self) -> str:
        """An imported study is closed, but may have been exported while it ran."""
        return str(self.origin.get("status", self.status))

    @property
    def task_sets(self) -> dict[str, TaskSet]:
        """By the names that its config gives them. A draft's set may have been deleted, and is then missing."""
        return {use.name: use.task_set for use in self.task_set_uses.select_related("task_set")}


class Condition(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="conditions")
    number = models.PositiveSmallIntegerField()  # its place in the study's config
    name = models.CharField(max_length=100)
    ready = models.BooleanField(default=False)  # its stimuli exist
    detector = models.JSONField(null=True)  # the {source, version, threshold, evidence, model} behind its highlights

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="one_condition_in_each_place")]

    @property
    def config(self) -> ConditionConfig:
        return self.study.config.conditions[self.number]


class Stimulus(models.Model):
    """A task as one condition shows it. Rows are never changed, so whatever derives from one can be cached."""

    class Role(models.TextChoices):
        PRACTICE = "practice"
        ROUTE = "route"
        CHECK = "check"

    condition = models.ForeignKey(Condition, models.CASCADE, related_name="stimuli")
    task = models.ForeignKey(Task, models.PROTECT, related_name="stimuli")
    role = models.CharField(max_length=10, choices=Role)
    highlights = models.JSONField(default=list)
    reasons = models.JSONField(default=list)  # for each highlight, its reason or null; empty if the condition has none
    gold = models.JSONField(null=True)  # the task's gold labels at the time
    content = models.JSONField(default=dict)  # whatever else the kind freezes

    class Meta:
        ordering = ["id"]
