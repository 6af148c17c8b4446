"""The detector's verdicts on tasks. The detector itself runs in the worker."""

from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from navstudy.models import Job, Task
from navstudy.models.config import DETECTOR


def tasks_to_annotate(job: Job) -> QuerySet[Task]:
    if job.study is None:
        return Task.objects.filter(task_set=job.task_set)
    config = job.study.config
    return Task.objects.filter(
        task_set__name__in={config.source(c) for c in config.conditions if c.highlights == DETECTOR}
    )


@transaction.atomic
def store_detections(detections: Iterable[tuple[int, dict[str, Any]]]) -> None:
    for task_id, detection in detections:
        Task.objects.filter(id=task_id).update(detection=detection)
