"""Background jobs. The queue can lose or repeat a message, so every decision is made on the Job row."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from navstudy.models import Job
from navstudy.models.jobs import WAITING

log = logging.getLogger(__name__)

PENDING = (Job.Status.QUEUED, Job.Status.RUNNING)
PREPARING = (Job.Kind.LAUNCH, Job.Kind.ANNOTATE)
HEARTBEAT_SECONDS = 3
SILENCE = timedelta(seconds=20)
MAX_ATTEMPTS = 3
SHORT_SECONDS = 60

_sender = ThreadPoolExecutor(1, "queue")
_unsent: set[int] = set()
_unsent_lock = threading.Lock()


class Cancelled(Exception):
    """The job is no longer this worker's: it was cancelled, deleted or handed on."""


def enqueue(kind: Job.Kind, **fields: Any) -> Job:
    """Give `expected_seconds` for work that can be long."""
    job = Job.objects.create(kind=kind, **fields)
    if job.status == Job.Status.QUEUED:
        transaction.on_commit(lambda: _send(job.id))
    return job


def claim(job_id: int) -> Job | None:
    """Two workers may be woken for one job. Only one of them can change its row from queued to running."""
    queued = Job.objects.filter(id=job_id, status=Job.Status.QUEUED)
    won = queued.update(status=Job.Status.RUNNING, attempts=F("attempts") + 1, touched_at=timezone.now())
    return Job.objects.get(id=job_id) if won else None


def waiting(only_short: bool = False) -> QuerySet[Job]:
    """The jobs that can start, shortest first. A dry run needs its study's stimuli."""
    preparing = Job.objects.filter(study=OuterRef("study"), kind__in=PREPARING, status__in=PENDING)
    queued = Job.objects.filter(~Q(kind=Job.Kind.DRY_RUN) | ~Exists(preparing), status=Job.Status.QUEUED)
    return (queued.filter(expected_seconds__lte=SHORT_SECONDS) if only_short else queued).order_by(
        "expected_seconds", "id"
    )


def report(job: Job, **fields: Any) -> None:
    """Record progress, or just a sign of life. This is also where a job learns that it must stop."""
    own = Job.objects.filter(id=job.id, attempts=job.attempts).exclude(status=Job.Status.CANCELLED)
    if not own.update(touched_at=timezone.now(), **fields):
        raise Cancelled


def cancel(job: Job, user: User | None = None) -> bool:
    """With the other parts of the same work. Says whether any was still pending."""
    parts = Job.objects.filter(id=job.id)
    if job.kind == Job.Kind.ANNOTATE:
        parts = Job.objects.filter(kind=job.kind, study=job.study_id, task_set=job.task_set_id)
    remark = f"Cancelled by {user}." if user else "Cancelled."
    return bool(parts.filter(status__in=PENDING).update(status=Job.Status.CANCELLED, error=remark))


def leading(parts: QuerySet[Job]) -> Job | None:
    """The job that best shows how work that was cut into several is going."""
    order = [Job.Status.RUNNING, Job.Status.QUEUED, Job.Status.FAILED, Job.Status.CANCELLED, Job.Status.DONE]
    found = sorted(parts, key=lambda job: (order.index(Job.Status(job.status)), not job.error))
    if len(found) > 1 and found[0].pending:
        found[0].stage = f"{sum(not job.pending for job in found)} of {len(found)} parts done. {found[0].stage}"
    return found[0] if found else None


def requeue_silent() -> None:
    """Send again each job whose message was lost or whose worker died."""
    now = timezone.now()
    for job in Job.objects.filter(status__in=PENDING, touched_at__lt=now - SILENCE):
        unchanged = Job.objects.filter(id=job.id, status=job.status, touched_at=job.touched_at)
        if unchanged.update(status=Job.Status.QUEUED, stage=WAITING, total=0, touched_at=now):
            _send(job.id)


def _send(job_id: int) -> None:
    """Returns at once, so that a queue that hangs holds up no page and no participant."""
    with _unsent_lock:
        if not _unsent:
            _sender.submit(_send_all)
        _unsent.add(job_id)


def _send_all() -> None:
    from navstudy.celery_app import app  # Celery is slow to import, and most commands send nothing

    with _unsent_lock:
        job_ids = sorted(_unsent)
        _unsent.clear()
    try:
        for job_id in job_ids:
            app.send_task("run_job", [job_id], retry=False)
    except Exception as error:  # each broker has errors of its own, and none of them loses the job
        log.warning("Job %s will be sent again: the queue is unreachable (%s)", job_id, error)
