"""Task sets: uploading, listing, renaming and deleting them."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import orjson
from django.contrib import messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from navcore.errors import InputError
from navcore.formats.task_writing import task_record
from navcore.formats.tasks import read_tasks
from navcore.spans import segments
from navstudy.models import Job, Study, Task, TaskSet
from navstudy.models.tasks import GOLD
from navstudy.services import jobs
from navstudy.services.scenes.access import scenes_for
from navstudy.services.scenes.store import HAS_GRAPH
from navstudy.services.tasks import editing, sources
from navstudy.services.tasks import task_sets as stored
from navstudy.services.tasks.access import can_change, can_label, task_sets_for
from navstudy.web.researcher.access import View, back, researcher
from navstudy.web.researcher.uploads import uploaded

SHOWN_PROBLEMS = 100


def task_set_view(may_post: Callable[[User, TaskSet], bool] | None = can_label) -> Callable[[View], View]:
    """Gives the view the set in place of its key. Whoever may read it may GET; `may_post` says who may change it.

    An action that is refused goes back with the reason.
    """

    def decorate(view: View) -> View:
        @wraps(view)
        def wrapper(request: HttpRequest, pk: int, **arguments: Any) -> HttpResponseBase:
            user = researcher(request)
            task_set = get_object_or_404(task_sets_for(user), id=pk)
            if request.method == "POST" and may_post and not may_post(user, task_set):
                raise PermissionDenied
            try:
                return view(request, task_set, **arguments)
            except InputError as error:
                messages.error(request, str(error))
                return back(request, "task-set", pk) if request.method == "POST" else redirect("task-set", pk)

        return wrapper

    return decorate


def frame(request: HttpRequest, task_set: TaskSet) -> dict[str, Any]:
    """What the heading and tabs of a set's pages need."""
    user = researcher(request)
    return {
        "task_set": task_set,
        "size": task_set.tasks.count(),
        "can_label": can_label(user, task_set),
        "can_change": can_change(user, task_set),
        "launched": editing.launched_studies(task_set).exists(),
    }


def task_sets(request: HttpRequest) -> HttpResponse:
    user, problems = researcher(request), []
    if request.method == "POST":
        try:
            name = stored.checked_name(request.POST.get("name", ""))
            with uploaded(request) as path:
                found = read_tasks(path, lambda _, error: problems.append(str(error).removeprefix(f"{path}: ")))
            problems += stored.task_problems(found, user)
            if not problems:
                repeated = stored.is_taken(name, user)
                task_set = stored.import_tasks(found, name, user)
                messages.success(request, stored.import_report(found, name, repeated=repeated))
                return redirect("task-set", task_set.id)
        except InputError as error:
            problems.append(str(error))
    listed = task_sets_for(user).annotate(
        size=Count("tasks"), labelled=Count("tasks", filter=Q(tasks__gold__isnull=False))
    )
    context = {
        "task_sets": listed.select_related("owner").order_by("-id"),
        "problems": problems[:SHOWN_PROBLEMS],
        "problem_count": len(problems),
        "with_panoramas": scenes_for(user).exclude(panoramas={}).order_by("name").values_list("name", flat=True),
        "graphs_only": scenes_for(user).filter(HAS_GRAPH, panoramas={}).count(),
    }
    return render(request, "researcher/task_sets.html", context)


@task_set_view()
def task_list(request: HttpRequest, task_set: TaskSet) -> HttpResponse:
    rows = task_set.tasks.select_related("scene").defer(*stored.SCENE_CONTENT).prefetch_related("verdicts")
    if words := request.GET.get("find", "").replace("\0", "").strip():
        rows = rows.filter(Q(instruction__icontains=words) | Q(instr_id__icontains=words))
    page = Paginator(rows, 50).get_page(request.GET.get("page"))
    names = [GOLD, *sources.source_names([task_set])]
    chosen = [name for name in names if name == request.GET.get("source")]
    context = {
        "page": page,
        "rows": [_row(task, chosen or names) for task in page],
        "names": names,
        "drafts": task_set.uses.filter(study__status=Study.Status.DRAFT).count(),
        "job": jobs.leading(task_set.jobs.filter(kind=Job.Kind.ANNOTATE)),
    }
    return render(request, "researcher/task_set.html", frame(request, task_set) | context)


def _row(task: Task, names: list[str]) -> dict[str, Any]:
    """Marked by the first of these sources that has judged it."""
    for name in names:
        if name == GOLD and task.gold is not None:
            return {"task": task, "source": name, "parts": list(segments(task.instruction, task.gold_spans()))}
        if verdict := task.verdict(name):
            parts = list(segments(task.instruction, verdict.highlights(task.instruction)))
            return {"task": task, "source": name, "parts": parts, "error": verdict.error}
    return {"task": task, "parts": [(task.instruction, None)]}


@require_POST
@task_set_view(may_post=None)
def copy(request: HttpRequest, task_set: TaskSet) -> HttpResponse:
    return redirect("task-set", stored.copy_task_set(task_set, request.POST.get("name", ""), researcher(request)).id)


@require_POST
@task_set_view(can_change)
def rename(request: HttpRequest, task_set: TaskSet) -> HttpResponse:
    editing.rename(task_set, request.POST.get("name", ""))
    return redirect("task-set", task_set.id)


@require_POST
@task_set_view(can_change)
def delete(request: HttpRequest, task_set: TaskSet) -> HttpResponse:
    editing.delete_task_set(task_set)
    messages.success(request, f"Deleted {task_set.name}.")
    return redirect("task-sets")


@task_set_view()
def task_file(request: HttpRequest, task_set: TaskSet) -> HttpResponse:
    lines = (orjson.dumps(task_record(task)) + b"\n" for task in stored.whole_tasks(task_set))
    headers = {"Content-Disposition": content_disposition_header(True, f"{task_set.name}.jsonl")}
    return HttpResponse(lines, content_type="application/jsonl", headers=headers)
