import logging
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.db import DatabaseError, close_old_connections, connection, transaction

from navcore.errors import InputError
from navstudy.celery_app import app
from navstudy.models import Job
from navstudy.services import jobs
from navstudy.services.pay.credit import grant_credit
from navstudy.services.studies import lifecycle
from navstudy.worker.annotate import annotate
from navstudy.worker.explain import explain
from navstudy.worker.export import export
from navstudy.worker.others import run_model, try_model
from navstudy.worker.scenes import work_on_scene
from navstudy.worker.speaking import generate, predict, simulate

log = logging.getLogger(__name__)

RUNNERS = {
    Job.Kind.ANNOTATE: annotate,
    Job.Kind.EXPLAIN: explain,
    Job.Kind.GENERATE: generate,
    Job.Kind.PREDICT: predict,
    Job.Kind.RUN_MODEL: run_model,
    Job.Kind.TRY_MODEL: try_model,
    Job.Kind.LAUNCH: lifecycle.finish_launch,
    Job.Kind.DRY_RUN: simulate,
    Job.Kind.SCENE: work_on_scene,
    Job.Kind.EXPORT: export,
    Job.Kind.GRANT_CREDIT: grant_credit,
}


@app.task(name="run_job")
def wake(job_id: int) -> None:
    """Whichever job the message was sent for, the shortest goes first."""
    run_waiting()


def run_waiting(only_short: bool = False) -> None:
    close_old_connections()
    while job := jobs.waiting(only_short).first():
        run_job(job.id)


def run_job(job_id: int) -> None:
    job = jobs.claim(job_id)
    if job is None:
        return
    try:
        if job.attempts > jobs.MAX_ATTEMPTS:
            raise InputError(
                f"The worker stopped {jobs.MAX_ATTEMPTS} times during this job. It may be short of memory."
            )
        with _heartbeat(job):
            status, message = Job.Status.DONE, RUNNERS[Job.Kind(job.kind)](job)
            if job.kind == Job.Kind.ANNOTATE and job.study:
                lifecycle.freeze_judged(job.study)
    except jobs.Cancelled:
        return
    except InputError as error:
        status, message = Job.Status.FAILED, str(error)
    except MemoryError:
        status, message = Job.Status.FAILED, "The worker ran out of memory."
    except Exception as error:
        log.exception("Job %s failed", job_id)
        status, message = Job.Status.FAILED, f"{type(error).__name__}: {error}"
    with suppress(jobs.Cancelled), transaction.atomic():
        jobs.report(job, status=status, error=message)
        if job.kind == Job.Kind.ANNOTATE and job.study:
            lifecycle.detector_finished(job.study)
        if job.kind == Job.Kind.LAUNCH and job.study and status == Job.Status.FAILED:
            lifecycle.undo_launch(job.study)


@contextmanager
def _heartbeat(job: Job) -> Iterator[None]:
    """A job that falls silent is given to another worker, and loading a model can take longer than that.

    Beside a long job, a second process runs any short ones that are waiting, and leaves when there are none.
    """
    over = threading.Event()

    def beat() -> None:
        second: subprocess.Popen[bytes] | None = None
        while not over.wait(jobs.HEARTBEAT_SECONDS):
            with suppress(DatabaseError, jobs.Cancelled):
                jobs.report(job)
                free = second is None or second.poll() is not None
                if job.expected_seconds > jobs.SHORT_SECONDS and free and jobs.waiting(only_short=True).exists():
                    command = [sys.executable, "-m", "navstudy", "worker", "--short", "--parent", str(os.getpid())]
                    environment = os.environ | {"NAVSTUDY_HOME": str(settings.HOME)}
                    second = subprocess.Popen(command, cwd=settings.PACKAGE.parent, env=environment)
            connection.close()

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()
