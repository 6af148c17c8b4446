from dataclasses import replace

from django.conf import settings

from navstudy.backends import require_models
from navstudy.models import Job
from navstudy.services import jobs
from navstudy.services.scenes.store import StoredScenes
from navstudy.services.tasks import reasons
from navstudy.services.tasks.task_sets import core_task
from navstudy.worker.models import load_detector, reporter


def explain(job: Job) -> str:
    """Word reasons for the flagged spans of the set's tasks that have none yet."""
    assert job.task_set
    require_models("Wording reasons")
    jobs.report(job, stage="Loading the language model")
    from speaker.pex.reasons import explain_spans

    unworded = reasons.unworded(job.task_set)
    rows, spans = [row for row, _ in unworded], [own for _, own in unworded]
    found = explain_spans(
        [replace(core_task(row), gold=None) for row in rows],
        spans,
        StoredScenes(with_panoramas=True),
        model=settings.REASONS_MODEL,
        detector=load_detector().detector,
        progress=reporter(job),
    )
    for row, own, candidates in zip(rows, spans, found, strict=True):
        reasons.store_candidates(row, own, [[(each.text, each.pex) for each in ranked] for ranked in candidates])
    return ""
