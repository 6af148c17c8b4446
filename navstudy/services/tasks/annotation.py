"""Asking workers for our detector's verdicts."""

import math

from django.db import transaction
from django.db.models import QuerySet

from navstudy.kinds.follow.conditions import highlighted_by
from navstudy.models import Job, Study, Task, TaskSet
from navstudy.services import jobs
from navstudy.services.tasks.sources import DETECTOR, with_verdicts

TASKS_FOR_EACH_JOB = 100
MAX_JOBS = 16


@transaction.atomic
def start_annotation(owner: Study | TaskSet) -> None:
    """A large set is cut, in order of scene so that few views are embedded twice, into jobs that workers share."""
    earlier = owner.jobs.filter(kind=Job.Kind.ANNOTATE)
    if earlier.filter(status__in=jobs.PENDING).exists():
        return
    earlier.delete()
    count = _tasks_of(owner).count()
    parts = min(MAX_JOBS, math.ceil(count / TASKS_FOR_EACH_JOB))
    field = {"study" if isinstance(owner, Study) else "task_set": owner}
    for part in range(parts):
        arguments = {"part": part, "parts": parts}
        jobs.enqueue(Job.Kind.ANNOTATE, arguments=arguments, expected_seconds=20 + count // 2, **field)


def lacks_verdicts(study: Study) -> bool:
    return any(DETECTOR not in task.judged for task in with_verdicts(_tasks_of(study), current_only=True))


def tasks_to_annotate(job: Job) -> QuerySet[Task]:
    owner = job.study or job.task_set
    assert owner
    ids = list(_tasks_of(owner).order_by("scene_id", "id").values_list("id", flat=True))
    count, part, parts = len(ids), job.arguments["part"], job.arguments["parts"]
    return Task.objects.filter(id__in=ids[count * part // parts : count * (part + 1) // parts]).order_by(
        "scene_id", "id"
    )


def _tasks_of(owner: Study | TaskSet) -> QuerySet[Task]:
    if isinstance(owner, TaskSet):
        return owner.tasks.all()
    names = highlighted_by(DETECTOR)(owner.config)
    return Task.objects.filter(task_set__in=[found for name, found in owner.task_sets.items() if name in names])
