"""A task set's sources of spans: listing, adding and removing them."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from navcore.errors import some_of
from navcore.formats.verdicts import read_predictions
from navstudy.models import Job, Task, TaskSet
from navstudy.services import catalogue, jobs
from navstudy.services.studies.coverage import Coverage
from navstudy.services.tasks import annotation, editing, sources
from navstudy.services.tasks.task_sets import SCENE_CONTENT, core_task
from navstudy.web.researcher.access import back
from navstudy.web.researcher.catalogue import run_page
from navstudy.web.researcher.tasks import frame, task_set_view
from navstudy.web.researcher.uploads import uploaded


@task_set_view()
def source_list(request: HttpRequest, task_set: TaskSet) -> HttpResponse:
    tasks = sources.with_verdicts(task_set.tasks.all())
    context = {
        "sources": [_summary(name, tasks) for name in sources.source_names([task_set])],
        "job": jobs.leading(task_set.jobs.filter(kind=Job.Kind.ANNOTATE)),
        "runs": task_set.jobs.filter(kind=Job.Kind.RUN_MODEL),
        "others": catalogue.choices("detector"),
    }
    return render(request, "researcher/sources.html", frame(request, task_set) | context)


def _summary(name: str, tasks: list[Task]) -> dict[str, Any]:
    found = [(task, verdict) for task in tasks if (verdict := task.verdict(name))]
    judged = [(task, verdict) for task, verdict in found if not verdict.error]
    current = sources.detector_fingerprint()
    return {
        "name": name,
        "first": found[0][1],
        "imported": name in found[0][0].highlights,
        "outdated": name == sources.DETECTOR and any(v.model.get(sources.FINGERPRINT) != current for _, v in found),
        "failed": [(task, verdict.error) for task, verdict in found if verdict.error],
        "coverage": Coverage.of([task for task, _ in judged], [v.highlights(task.instruction) for task, v in judged]),
    }


@require_POST
@task_set_view()
def detect(request: HttpRequest, task_set: TaskSet) -> HttpResponse:
    annotation.start_annotation(task_set)
    return back(request, "task-set", task_set.id)  # type: ignore[return-value]


@task_set_view()
def run_model(request: HttpRequest, task_set: TaskSet) -> HttpResponse:
    context = frame(request, task_set) | {"frame": "researcher/task_frame.html"}
    return run_page(request, task_set, context, redirect("sources", task_set.id))


@require_POST
@task_set_view()
def upload(request: HttpRequest, task_set: TaskSet) -> HttpResponse:
    name = sources.checked_source_name(request.POST.get("name", ""), task_set)
    rows = list(task_set.tasks.select_related("scene").defer(*SCENE_CONTENT))
    with uploaded(request) as path:
        verdicts = read_predictions(path, [core_task(row) for row in rows])
    replaced = name in sources.source_names([task_set])
    editing.set_source(task_set, name, list(zip(rows, verdicts, strict=True)))
    absent = [row.instr_id for row, verdict in zip(rows, verdicts, strict=True) if verdict.error]
    remark = f" It has no verdict on {some_of(absent)}." if absent else ""
    messages.success(request, f"{'Replaced' if replaced else 'Added'} {name}.{remark}")
    return redirect("sources", task_set.id)


@require_POST
@task_set_view()
def remove(request: HttpRequest, task_set: TaskSet) -> HttpResponse:
    editing.remove_source(task_set, request.POST.get("name", "").replace("\0", ""))
    return redirect("sources", task_set.id)
