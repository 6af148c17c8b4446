"""The jobs that use the speaker and its simulated listeners."""

from functools import partial
from typing import Any

from django.conf import settings

from navstudy.models import Job, Task
from navstudy.services import jobs
from navstudy.services.export import Selection
from navstudy.services.scenes.store import StoredScenes
from navstudy.services.studies.dry_run import dry_run, stop_anywhere
from navstudy.services.tasks import generation
from navstudy.services.tasks.task_sets import SCENE_CONTENT, core_task
from navstudy.worker.models import EMBEDDINGS, has_models, reporter, require_models

WALKS_FOR_A_DRY_RUN = 10


def generate(job: Job) -> str:
    require_models("The speaker")
    from speaker.api import rerank, sample_routes, speak

    order, scenes = generation.Order(**job.arguments), StoredScenes(with_panoramas=True)
    human = generation.human_instructions(order, job.owner)
    if order.candidates:
        candidates = generation.tasks_named(order.candidates, job.owner)
    else:
        routes = human or sample_routes(scenes[order.scene], order.count, order.seed)
        model = settings.SPEAKER_MODEL if order.speaker == "trained" else None
        candidates = speak(routes, scenes, speaker=order.speaker, model=model, seed=order.seed, **_common(job))
    tasks = generation.with_human(candidates, human)
    audience = order.audience or None
    ranked = rerank(tasks, scenes, model=settings.LISTENERS_MODEL, audience=audience, seed=order.seed, **_common(job))
    generation.store(job, tasks, [result.score for result in ranked], speakers=len(candidates))
    return ""


def predict(job: Job) -> str:
    """The listeners' mean nDTW on each instruction that people followed in the study."""
    assert job.study
    require_models("Simulating listeners")
    from speaker.api import rerank

    followed = Selection(job.study).trials().counted().values("stimulus__task")
    rows = list(Task.objects.filter(id__in=followed).select_related("scene").defer(*SCENE_CONTENT))
    tasks = [generation.renamed(core_task(row), str(row.id)) for row in rows]
    ranked = rerank(tasks, StoredScenes(with_panoramas=True), model=settings.LISTENERS_MODEL, **_common(job))
    jobs.report(job, result={result.instr_id: result.score for result in ranked})
    return ""


def simulate(job: Job) -> str:
    if not has_models():
        dry_run(job, stop_anywhere)
        return "The listeners need torch, so these participants kept to the routes and stopped at random."
    from speaker.api import follow

    options: dict[str, Any] = {"model": settings.LISTENERS_MODEL, "walks": WALKS_FOR_A_DRY_RUN} | _common(job)
    dry_run(job, partial(follow, scenes=StoredScenes(with_panoramas=True), **options))
    return ""


def _common(job: Job) -> dict[str, Any]:
    return {"cache": EMBEDDINGS, "progress": reporter(job)}
