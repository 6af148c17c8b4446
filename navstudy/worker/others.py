"""The jobs that run a registered model or an installed package's."""

import re
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from navcore.errors import InputError
from navcore.formats.scenes import SceneFolder
from navcore.formats.tasks import read_tasks
from navcore.tasks import Task
from navmodels import running
from navmodels.endpoint.prompts import PROMPTS
from navmodels.protocols import Failure, Role, Scenes
from navstudy.models import Job, Metric, RegisteredModel
from navstudy.services import catalogue, jobs
from navstudy.services.scenes.store import StoredScenes
from navstudy.services.studies import demo
from navstudy.services.tasks import editing
from navstudy.services.tasks.model_runs import Run, role_for, rows_and_tasks
from navstudy.worker.models import failure_remark, load_model, reporter

STEPS_TO_TRY = 2


def run_model(job: Job) -> str:
    subject, run = job.task_set or job.study, Run(**job.arguments)
    assert subject
    model, (rows, tasks) = load_model(role_for(subject), run.model, run.prompt), rows_and_tasks(subject)
    scenes = StoredScenes(with_panoramas=True)
    if job.task_set:
        verdicts = list(zip(rows, running.detect(model, tasks, scenes, reporter(job)), strict=True))
        remark = failure_remark({row.instr_id: found.error for row, found in verdicts if found.error}, len(rows))
        editing.set_source(job.task_set, run.name, verdicts)
        return remark
    scores = list(zip(rows, running.mean_ndtw(model, tasks, scenes, reporter(job)), strict=True))
    remark = failure_remark({row.instr_id: s.cause for row, s in scores if isinstance(s, Failure)}, len(rows))
    found = {Metric.key_of(row): score for row, score in scores if not isinstance(score, Failure)}
    about = getattr(model, "about", {"name": run.name})
    Metric.objects.update_or_create(study=job.study, name=run.name, defaults={"scores": found, "model": about})
    return remark


def try_model(job: Job) -> str:
    try:
        _try(job)
    except InputError as error:  # a checkpoint's error begins with the folder that we wrote it to
        raise InputError(re.sub(r"^.*?\.safetensors:", "The file", str(error))) from None
    return ""


def _try(job: Job) -> None:
    """One task in the demo house, whose pictures are ours to send anywhere. No earlier reply is reused."""
    choice = f"model:{job.arguments['model']}"
    row = catalogue.chosen_row(choice)
    assert row
    scenes = SceneFolder(demo.FOLDER)
    task = next(task for task in read_tasks(demo.FOLDER / "tasks.json") if task.gold)
    tried = []
    with tempfile.TemporaryDirectory() as cache:
        for role in [role for role in PROMPTS if row.kind in (role, RegisteredModel.Kind.ENDPOINT)]:
            jobs.report(job, stage=f"Trying it as a {role}")
            if row.kind == role:
                model = load_model(role, choice)
            else:
                model = catalogue.endpoint_model(row, role, cache=Path(cache), most_steps=STEPS_TO_TRY)
                model.endpoint = replace(model.endpoint, allowed_scenes=scenes)
            try:
                tried.append({"role": role, "said": _answer(role, model, task, scenes), "ok": True})
            except _Failed as failed:
                tried.append({"role": role, "said": str(failed), "ok": False})
    wrong = [span.text(task.instruction) for span in task.gold or ()]
    jobs.report(job, result={"instruction": task.instruction, "wrong": wrong, "roles": tried})


class _Failed(InputError):
    """The model was reached, but could not do the task."""


def _answer(role: Role, model: Any, task: Task, scenes: Scenes) -> str:
    if role == "detector":
        (verdict,) = running.detect(model, [task], scenes)
        if verdict.error:
            raise _Failed(verdict.error)
        marked = [f"“{s.text(task.instruction)}” ({s.probability:.0%})" for s in verdict.highlights(task.instruction)]
        return f"It highlights {', '.join(marked) or 'nothing'}."
    if role == "speaker":
        spoken, failed = running.speak(model, [task], scenes)
        if failed:
            raise _Failed(failed[task.path_id])
        return spoken[0].instruction
    (walks,) = running.follow(model, [task], scenes)
    if isinstance(walks, Failure):
        raise _Failed(walks.cause)
    steps = walks[0][1:]
    return f"Steps taken: {len(steps)}, of which {sum(at in task.path for at in steps)} on the route."
