"""Tasks' spans: the detector's verdicts, and the gold labels that researchers make of them."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from navcore.errors import InputError
from navcore.formats.gold import read_spans
from navstudy.models import Job, Study, Task, TaskSet
from navstudy.models.config import DETECTOR
from navstudy.services import jobs
from navstudy.services.preflight import task_set_names
from navstudy.services.studies import thaw
from navstudy.services.tasks import dump_spans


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


@transaction.atomic
def start_annotation(task_set: TaskSet) -> None:
    if not task_set.jobs.filter(kind=Job.Kind.ANNOTATE, status__in=jobs.PENDING).exists():
        jobs.enqueue(Job.Kind.ANNOTATE, task_set=task_set)


@transaction.atomic
def save_gold(task: Task, entries: Any) -> None:
    """`entries` are as `gold_spans` in a task file. Launched studies keep the labels that they froze."""
    _, gold = read_spans({"gold_spans": entries}, task.instruction)
    spans = sorted(gold or (), key=lambda span: span.start)
    if gold is None or any(a.overlaps(b) for a, b in pairwise(spans)):
        raise InputError("Gold spans may not overlap.")
    for span in spans:
        if not span.suggestions or any(len(words) > 500 or not words.isprintable() for words in span.suggestions):
            raise InputError(f"“{span.text(task.instruction)}” needs a correction of one line, or to be deleted.")
    Task.objects.filter(id=task.id).update(gold=dump_spans(spans))
    for draft in Study.objects.select_for_update().filter(status=Study.Status.DRAFT):
        if task.task_set.name in task_set_names(draft.config) and draft.conditions.filter(ready=True).exists():
            thaw(draft)
