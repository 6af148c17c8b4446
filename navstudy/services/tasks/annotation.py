"""Asking workers for the detector's verdicts, and keeping them."""

import math
from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from navstudy.models import Job, Study, Task, TaskSet
from navstudy.models.config import DETECTOR
from navstudy.services import jobs

TASKS_FOR_EACH_JOB = 100
MAX_JOBS = 16


@transaction.atomic
def start_annotation(owner: Study | TaskSet) -> None:
    """A large set is cut, in order of scene so that few views are embedded twice, into jobs that workers share."""
    earlier = owner.jobs.filter(kind=Job.Kind.ANNOTATE)
    if earlier.filter(status__in=jobs.PENDING).exists():
        return
    earlier.delete()
    parts = min(MAX_JOBS, math.ceil(_tasks_of(owner).count() / TASKS_FOR_EACH_JOB))
    field = {"study" if isinstance(owner, Study) else "task_set": owner}
    for part in range(parts):
        jobs.enqueue(Job.Kind.ANNOTATE, arguments={"part": part, "parts": parts}, **field)


def lacks_verdicts(study: Study) -> bool:
    return _tasks_of(study).filter(detection__isnull=True).exists()


def tasks_to_annotate(job: Job) -> QuerySet[Task]:
    owner = job.study or job.task_set
    assert owner
    tasks = _tasks_of(owner).order_by("scene_id", "id")
    count, part, parts = tasks.count(), job.arguments["part"], job.arguments["parts"]
    return tasks[count * part // parts : count * (part + 1) // parts]


@transaction.atomic
def store_detections(detections: Iterable[tuple[int, dict[str, Any]]]) -> None:
    """Reasons were worded from the earlier verdicts, so they stay only if the detector and evidence are the same."""
    for task_id, detection in sorted(detections, key=lambda entry: entry[0]):
        task = Task.objects.filter(id=task_id)
        earlier = task.values_list("detection", flat=True).first() or {}
        if any(earlier.get(key) != detection[key] for key in ("version", "evidence", "error")):
            task.update(detection=detection, reasons=None, reasons_reviewed=False)


def _tasks_of(owner: Study | TaskSet) -> QuerySet[Task]:
    if isinstance(owner, TaskSet):
        return owner.tasks.all()
    sources = {owner.config.source(each) for each in owner.config.conditions if each.highlights == DETECTOR}
    return Task.objects.filter(task_set__name__in=sources)
