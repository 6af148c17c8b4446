import time
from concurrent.futures import ThreadPoolExecutor

from django.db import connections

from navstudy.models import Job
from navstudy.services import jobs
from navstudy.services.export import Selection, write_archive
from navstudy.services.export.deliveries import archive_of, discard_old_exports


def export(job: Job) -> str:
    """The export's own connection only reads its snapshot, so progress is written by a second thread's."""
    assert job.study
    reported = time.monotonic()

    def progress(stage: str, done: int, total: int) -> None:
        nonlocal reported
        if time.monotonic() > reported + 0.5:
            reported = time.monotonic()
            second.submit(jobs.report, job, stage=stage, done=done, total=total).result()

    discard_old_exports()
    archive = archive_of(job)
    with ThreadPoolExecutor(1) as second:
        try:
            write_archive(Selection(job.study, **job.arguments), archive, progress)
            jobs.report(job, result={"bytes": archive.stat().st_size})
        except jobs.Cancelled:
            archive.unlink(missing_ok=True)
            raise
        finally:
            second.submit(connections.close_all)
    return ""
