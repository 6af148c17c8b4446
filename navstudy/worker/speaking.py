"""The jobs that use the speaker and its simulated listeners."""

from functools import partial
from typing import Any

from django.conf import settings

from navcore.tasks import Task as CoreTask
from navmodels import running
from navmodels.protocols import Failure, Options, Scenes, Speaker
from navstudy.backends import OurSpeaker, has_models, require_models
from navstudy.kinds import kind_of
from navstudy.models import Job
from navstudy.services import catalogue, jobs
from navstudy.services.scenes.store import StoredScenes
from navstudy.services.studies.dry_run import dry_run, stop_anywhere
from navstudy.services.tasks import generation
from navstudy.services.tasks.model_runs import rows_and_tasks
from navstudy.worker.models import EMBEDDINGS, checkpoint_folder, failure_remark, load_model, reporter

WALKS_FOR_A_DRY_RUN = 10


def generate(job: Job) -> str:
    """A route for which a model fails is left out whole, and named."""
    from speaker.routes import sample_routes

    order, scenes = generation.Order(**job.arguments), StoredScenes(with_panoramas=True)
    human, failed = generation.human_instructions(order, job.owner), dict[str, str]()
    if order.candidates:
        candidates = generation.tasks_named(order.candidates, job.owner)
    else:
        routes = human or sample_routes(scenes[order.scene], order.count, order.seed)
        candidates, failed = running.speak(_speaker(order), routes, scenes, reporter(job), order.per_route)
    total = len(failed) + len({task.path_id for task in candidates})
    failure_remark(failed, total)
    tasks = generation.with_human(candidates, human)
    scores = _listen(order, tasks, scenes, job)
    failed |= {
        task.path_id: score.cause for task, score in zip(tasks, scores, strict=True) if isinstance(score, Failure)
    }
    remark = failure_remark(failed, total)
    kept = [number for number, task in enumerate(tasks) if task.path_id not in failed]
    speakers = sum(number < len(candidates) for number in kept)
    generation.store(job, [tasks[number] for number in kept], [scores[number] for number in kept], speakers)
    return remark


def _speaker(order: generation.Order) -> Speaker:
    if order.speaker not in generation.OUR_SPEAKERS:
        return load_model("speaker", order.speaker, order.speaker_prompt, order.seed)
    model = settings.SPEAKER_MODEL if order.speaker == "trained" else None
    return OurSpeaker(Options(model, EMBEDDINGS, order.seed, order.audience or None), order.speaker)


def _listen(order: generation.Order, tasks: list[CoreTask], scenes: Scenes, job: Job) -> list[Any]:
    """For each task, a Scored or a Failure. Our listeners are an ensemble, of which every member takes ten walks."""
    row, audience = catalogue.chosen_row(order.listener), order.audience or None
    if order.listener and not (row and row.kind == row.Kind.LISTENER):
        listener = load_model("listener", order.listener, order.listener_prompt, order.seed, audience)
        found = running.mean_ndtw(listener, tasks, scenes, reporter(job))
        return [score if isinstance(score, Failure) else generation.Scored(score, score) for score in found]
    require_models("Simulating listeners")
    from speaker.api import Weights, rerank

    model = checkpoint_folder(row) if row else settings.LISTENERS_MODEL
    weights = Weights(detector_model=settings.DETECTOR_MODEL)
    ranked = rerank(tasks, scenes, model=model, audience=audience, weights=weights, seed=order.seed, **_common(job))
    return [generation.Scored(each.score, -each.rank) for each in ranked]


def predict(job: Job) -> str:
    """The listeners' mean nDTW on each instruction that people followed in the study."""
    assert job.study
    require_models("Simulating listeners")
    from speaker.api import listen

    _, tasks = rows_and_tasks(job.study)
    scores = listen(tasks, StoredScenes(with_panoramas=True), model=settings.LISTENERS_MODEL, **_common(job))
    jobs.report(job, result=dict(zip((task.instr_id for task in tasks), scores.tolist(), strict=True)))
    return ""


def simulate(job: Job) -> str:
    if job.study and kind_of(job.study.config).shows_route:  # nobody finds their own way, so no listener is needed
        dry_run(job, stop_anywhere)
        return ""
    if not has_models():
        dry_run(job, stop_anywhere)
        return "The listeners need torch, so these participants kept to the routes and stopped at random."
    from speaker.api import follow

    options: dict[str, Any] = {"model": settings.LISTENERS_MODEL, "walks": WALKS_FOR_A_DRY_RUN} | _common(job)
    dry_run(job, partial(follow, scenes=StoredScenes(with_panoramas=True), **options))
    return ""


def _common(job: Job) -> dict[str, Any]:
    return {"cache": EMBEDDINGS, "progress": reporter(job)}
