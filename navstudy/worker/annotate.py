from dataclasses import replace

from django.db import transaction

from navcore.errors import some_of
from navcore.verdicts import Verdict
from navstudy.models import Job
from navstudy.services import jobs
from navstudy.services.scenes.store import StoredScenes
from navstudy.services.studies.lifecycle import thaw_drafts_using
from navstudy.services.tasks import sources
from navstudy.services.tasks.annotation import tasks_to_annotate
from navstudy.services.tasks.task_sets import SCENE_CONTENT, core_task
from navstudy.worker.models import load_detector, reporter, require_models


def annotate(job: Job) -> str:
    """Run the detector on the job's tasks. Returns a remark on any that it could not judge."""
    require_models("The detector")
    jobs.report(job, stage="Loading the detector and its image encoder (a large download the first time)")
    model, detector = {sources.FINGERPRINT: sources.detector_fingerprint()}, load_detector()
    rows = list(tasks_to_annotate(job).select_related("scene").defer(*SCENE_CONTENT))
    tasks = [replace(core_task(row), gold=None) for row in rows]
    results = detector.annotate(tasks, StoredScenes(with_panoramas=True), progress=reporter(job))
    verdicts = [Verdict(r.spans, detector.threshold, detector.version, r.evidence, r.error, model) for r in results]
    with transaction.atomic():
        if sources.store_verdicts(sources.DETECTOR, zip(rows, verdicts, strict=True)) and job.task_set:
            thaw_drafts_using(job.task_set, lambda condition: condition.highlights == sources.DETECTOR)
    failed = {result.instr_id: result.error for result in results if result.error}
    return f"The detector could not judge {some_of(list(failed))}: {next(iter(failed.values()))}" if failed else ""
