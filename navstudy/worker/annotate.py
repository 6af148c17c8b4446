from dataclasses import replace

from django.db import transaction

from navcore.errors import some_of
from navmodels.running import detect
from navstudy.kinds.follow.conditions import highlighted_by
from navstudy.models import Job
from navstudy.services import jobs
from navstudy.services.scenes.store import StoredScenes
from navstudy.services.studies.lifecycle import thaw_drafts_using
from navstudy.services.tasks import sources
from navstudy.services.tasks.annotation import tasks_to_annotate
from navstudy.services.tasks.task_sets import SCENE_CONTENT, core_task
from navstudy.worker.models import load_detector, reporter


def annotate(job: Job) -> str:
    """Run the detector on the job's tasks. Returns a remark on any that it could not judge."""
    jobs.report(job, stage="Loading the detector and its image encoder (a large download the first time)")
    model, detector = {sources.FINGERPRINT: sources.detector_fingerprint()}, load_detector()
    rows = list(tasks_to_annotate(job).select_related("scene").defer(*SCENE_CONTENT))
    found = detect(detector, list(map(core_task, rows)), StoredScenes(with_panoramas=True), reporter(job))
    verdicts = [replace(verdict, model=model) for verdict in found]
    with transaction.atomic():
        if sources.store_verdicts(sources.DETECTOR, zip(rows, verdicts, strict=True)) and job.task_set:
            thaw_drafts_using(job.task_set, highlighted_by(sources.DETECTOR))
    failed = {row.instr_id: verdict.error for row, verdict in zip(rows, verdicts, strict=True) if verdict.error}
    return f"The detector could not judge {some_of(list(failed))}: {next(iter(failed.values()))}" if failed else ""
