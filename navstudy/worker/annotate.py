import time
from dataclasses import replace
from importlib.util import find_spec

from django.conf import settings

from navcore.errors import InputError
from navstudy.models import Job
from navstudy.services import jobs
from navstudy.services.annotation import store_detections, tasks_to_annotate
from navstudy.services.scenes import StoredScenes
from navstudy.services.tasks import SCENE_CONTENT, core_task, dump_spans


def annotate(job: Job) -> str:
    """Run the detector on the job's tasks. Returns a remark on any that it could not judge."""
    if not find_spec("open_clip"):
        raise InputError("The detector needs torch and open_clip. Install navstudy with its `models` extra.")
    jobs.report(job, stage="Loading the detector and CLIP (a 600 MB download the first time)")
    from detector import Detector

    detector = Detector.load(settings.DETECTOR_MODEL, cache=settings.HOME / "embeddings")
    rows = list(tasks_to_annotate(job).select_related("scene").defer(*SCENE_CONTENT))
    reported = 0.0

    def progress(stage: str, done: int, total: int) -> None:
        nonlocal reported
        if done == total or time.monotonic() > reported + 0.5:
            reported = time.monotonic()
            jobs.report(job, stage=stage[:1].upper() + stage[1:], done=done, total=total)

    tasks = [replace(core_task(row), gold=None) for row in rows]
    results = detector.annotate(tasks, StoredScenes(with_panoramas=True), progress=progress)
    failed = [result for result in results if result.error]
    if failed and len(failed) == len(results):
        raise InputError(f"The detector could judge none of the tasks. {failed[0].instr_id}: {failed[0].error}")
    model = {"version": detector.version, "threshold": detector.threshold}
    store_detections(
        (row.id, model | {"evidence": result.evidence, "spans": dump_spans(result.spans), "error": result.error})
        for row, result in zip(rows, results, strict=True)
    )
    if failed:
        return (
            f"{len(failed)} tasks could not be judged and show no highlights. {failed[0].instr_id}: {failed[0].error}"
        )
    return ""
