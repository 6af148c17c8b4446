from dataclasses import replace

from navcore.errors import InputError
from navstudy.models import Job
from navstudy.services import jobs
from navstudy.services.scenes.store import StoredScenes
from navstudy.services.tasks.annotation import store_detections, tasks_to_annotate
from navstudy.services.tasks.task_sets import SCENE_CONTENT, core_task, dump_spans
from navstudy.worker.models import load_detector, reporter, require_models


def annotate(job: Job) -> str:
    """Run the detector on the job's tasks. Returns a remark on any that it could not judge."""
    require_models("The detector")
    jobs.report(job, stage="Loading the detector and CLIP (a 600 MB download the first time)")
    detector = load_detector()
    rows = list(tasks_to_annotate(job).select_related("scene").defer(*SCENE_CONTENT))
    tasks = [replace(core_task(row), gold=None) for row in rows]
    results = detector.annotate(tasks, StoredScenes(with_panoramas=True), progress=reporter(job))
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
