"""Background jobs. The queue can lose or repeat a message, so every decision is made on the Job row."""

import logging
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from navstudy.models import Job

log = logging.getLogger(__name__)

PENDING = (Job.Status.QUEUED, Job.Status.RUNNING)
HEARTBEAT_SECONDS = 3
SILENCE = timedelta(seconds=20)
MAX_ATTEMPTS = 3


def enqueue(kind: Job.Kind, **fields: Any) -> Job:
    job = Job.objects.create(kind=kind, **fields)
    transaction.on_commit(lambda: _send(job.id))
    return job


def claim(job_id: int) -> Job | None:
    """Two workers may be woken for one job. Only one of them can change its row from queued to running."""
    queued = Job.objects.filter(id=job_id, status=Job.Status.QUEUED)
    won = queued.update(status=Job.Status.RUNNING, attempts=F("attempts") + 1, touched_at=timezone.now())
    return Job.objects.get(id=job_id) if won else None


def report(job: Job, **fields: Any) -> None:
    """Record progress, or just a sign of life. A worker whose job has been handed on changes nothing."""
    Job.objects.filter(id=job.id, attempts=job.attempts).update(touched_at=timezone.now(), **fields)


def leading(parts: QuerySet[Job]) -> Job | None:
    """The job that best shows how work that was cut into several is going."""
    order = [Job.Status.RUNNING, Job.Status.QUEUED, Job.Status.FAILED, Job.Status.DONE]
    found = sorted(parts, key=lambda job: (order.index(Job.Status(job.status)), not job.error))
    if len(found) > 1 and found[0].pending:
        found[0].stage = f"{sum(not job.pending for job in found)} of {len(found)} parts done. {found[0].stage}"
    return found[0] if found else None


def requeue_silent() -> None:
    """Send again each job whose message was lost or whose worker died."""
    now = timezone.now()
    for job in Job.objects.filter(status__in=PENDING, touched_at__lt=now - SILENCE):
        if Job.objects.filter(id=job.id, touched_at=job.touched_at).update(status=Job.Status.QUEUED, touched_at=now):
            _send(job.id)


def _send(job_id: int) -> None:
    from kombu.exceptions import OperationalError

    from navstudy.celery_app import app  # Celery is slow to import, and most commands send nothing

    try:
        app.send_task("run_job", [job_id], retry=False)
    except (OperationalError, OSError) as error:
        log.warning("Job %s will be sent again: the queue is unreachable (%s)", job_id, error)
