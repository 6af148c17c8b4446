from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from navcore.errors import InputError
from navstudy.models import Job
from navstudy.services.tasks import reasons
from navstudy.web.researcher.tasks import can_edit, task_set_of


def review_reasons(request: HttpRequest, pk: int) -> HttpResponse:
    task_set = task_set_of(request, pk)
    if request.method == "POST":
        if not can_edit(request, task_set):
            raise PermissionDenied
        try:
            if "explain" in request.POST:
                reasons.start_explaining(task_set)
            else:
                reasons.approve(task_set, request.POST.dict())
                messages.success(request, "The reasons on that page are approved.")
        except InputError as error:
            messages.error(request, str(error))
        return redirect(request.get_full_path())
    worded = task_set.tasks.filter(reasons__isnull=False).exclude(reasons=[])
    page = Paginator(worded, 25).get_page(request.GET.get("page"))
    rows = [
        (task, entry, (text[: entry["start"]], text[entry["start"] : entry["end"]], text[entry["end"] :]))
        for task in page
        for text in [task.instruction]
        for entry in task.reasons or []
    ]
    context = {
        "task_set": task_set,
        "page": page,
        "rows": rows,
        "unworded": task_set.tasks.filter(reasons__isnull=True).count(),
        "unreviewed": worded.filter(reasons_reviewed=False).count(),
        "editable": can_edit(request, task_set),
        "job": task_set.jobs.filter(kind=Job.Kind.EXPLAIN).last(),
    }
    return render(request, "researcher/reasons.html", context)
