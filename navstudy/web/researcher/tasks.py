"""Task sets: uploading, listing and running the detector on them."""

import orjson
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from navcore.errors import InputError
from navcore.formats.task_writing import task_record
from navcore.formats.tasks import read_tasks
from navcore.highlights import choose_highlights
from navcore.spans import segments
from navstudy.models import Job, Scene, Task, TaskSet
from navstudy.services import jobs
from navstudy.services.tasks import annotation
from navstudy.services.tasks import task_sets as stored
from navstudy.web.researcher.access import researcher
from navstudy.web.researcher.uploads import uploaded

SHOWN_PROBLEMS = 100


def task_set_of(request: HttpRequest, pk: int) -> TaskSet:
    return get_object_or_404(stored.task_sets_for(researcher(request)), id=pk)


def can_edit(request: HttpRequest, task_set: TaskSet) -> bool:
    """A set without an owner is everyone's, so only admins change its labels; others work on a copy."""
    user = researcher(request)
    return user.is_superuser or task_set.owner_id == user.id


def task_sets(request: HttpRequest) -> HttpResponse:
    problems: list[str] = []
    if request.method == "POST":
        try:
            with uploaded(request) as path:
                found = read_tasks(path, lambda _, error: problems.append(str(error).removeprefix(f"{path}: ")))
            problems += stored.task_problems(found)
            if not problems:
                task_set = stored.import_tasks(found, request.POST.get("name", ""), researcher(request))
                messages.success(request, f"Imported {len(found):,} tasks.")
                return redirect("task-set", task_set.id)
        except InputError as error:
            problems.append(str(error))
    listed = stored.task_sets_for(researcher(request)).annotate(
        size=Count("tasks"), labelled=Count("tasks", filter=Q(tasks__gold__isnull=False))
    )
    context = {
        "task_sets": listed.select_related("owner").order_by("-id"),
        "problems": problems[:SHOWN_PROBLEMS],
        "problem_count": len(problems),
        "with_panoramas": Scene.objects.exclude(panoramas={}).order_by("name").values_list("name", flat=True),
        "graphs_only": Scene.objects.filter(panoramas={}).count(),
    }
    return render(request, "researcher/task_sets.html", context)


def task_list(request: HttpRequest, pk: int) -> HttpResponse:
    task_set = task_set_of(request, pk)
    rows = task_set.tasks.select_related("scene").defer(*stored.SCENE_CONTENT)
    page = Paginator(rows, 50).get_page(request.GET.get("page"))
    context = {"task_set": task_set, "page": page, "rows": [(task, _marked(task)) for task in page]}
    return render(
        request,
        "researcher/task_set.html",
        context | {"job": jobs.leading(task_set.jobs.filter(kind=Job.Kind.ANNOTATE))},
    )


def _marked(task: Task) -> list[tuple[str, int | None]]:
    """With its gold spans if it has been reviewed, and otherwise the detector's."""
    if task.gold is None and task.detection:
        spans = choose_highlights(
            task.instruction, stored.load_spans(task.detection["spans"]), task.detection["threshold"]
        )
    else:
        spans = choose_highlights(task.instruction, stored.load_spans(task.gold or []), cap=100, merge=False)
    return list(segments(task.instruction, spans))


@require_POST
def detect(request: HttpRequest, pk: int) -> HttpResponse:
    annotation.start_annotation(task_set_of(request, pk))
    return redirect("task-set", pk)


@require_POST
def copy(request: HttpRequest, pk: int) -> HttpResponse:
    try:
        made = stored.copy_task_set(task_set_of(request, pk), request.POST.get("name", ""), researcher(request))
    except InputError as error:
        messages.error(request, str(error))
        return redirect("task-set", pk)
    return redirect("task-set", made.id)


def task_file(request: HttpRequest, pk: int) -> HttpResponse:
    task_set = task_set_of(request, pk)
    lines = (orjson.dumps(task_record(task)) + b"\n" for task in stored.core_tasks(task_set.tasks.all()))
    headers = {"Content-Disposition": content_disposition_header(True, f"{task_set.name}.jsonl")}
    return HttpResponse(lines, content_type="application/jsonl", headers=headers)
