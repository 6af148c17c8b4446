"""Exports for the site's pages. The worker writes each into the home, where it waits for an hour to be downloaded."""

import shutil
import time
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction

from navstudy.models import Job, Study
from navstudy.services import jobs
from navstudy.services.export.selection import Selection
from navstudy.services.studies.lifecycle import locked

KEPT_SECONDS = 3600
SECONDS_A_TRIAL = 0.002


@transaction.atomic
def request_export(selection: Selection, user: User) -> Job:
    """One that is asked for twice while it waits is made once."""
    study = locked(selection.study)
    choices = {name: getattr(selection, name) for name in ("simulated", "identified", "logs")}
    waiting = (job for job in study.jobs.filter(kind=Job.Kind.EXPORT, status=Job.Status.QUEUED))
    seconds = 1 + SECONDS_A_TRIAL * selection.trials().count() / (1 if selection.logs else 10)
    return next((job for job in waiting if job.arguments == choices), None) or jobs.enqueue(
        Job.Kind.EXPORT, study=study, owner=user, arguments=choices, expected_seconds=seconds
    )


def archive_of(job: Job) -> Path:
    return Path(settings.HOME, "exports", f"{job.id}.zip")


def discard_exports(study: Study) -> None:
    """For when someone's data is erased, including the exports that are being made."""
    for job in study.jobs.filter(kind=Job.Kind.EXPORT):
        jobs.cancel(job)
        archive_of(job).unlink(missing_ok=True)


def discard_old_exports() -> None:
    """With whatever a killed worker left half written."""
    for path in Path(settings.HOME, "exports").glob("*"):
        try:
            if path.stat().st_mtime < time.time() - KEPT_SECONDS:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        except FileNotFoundError:  # another process was quicker
            continue
