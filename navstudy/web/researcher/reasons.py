from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from navstudy.models import Job, TaskSet
from navstudy.services.tasks import reasons
from navstudy.web.researcher.tasks import frame, task_set_view


@task_set_view()
def review_reasons(request: HttpRequest, task_set: TaskSet) -> HttpResponse:
    if request.method == "POST":
        if "explain" in request.POST:
            reasons.start_explaining(task_set)
        else:
            reasons.approve(task_set, request.POST.dict())
            messages.success(request, "The reasons on that page are approved.")
        return redirect(request.get_full_path())
    verdicts = reasons.verdicts_of(task_set)
    worded = verdicts.filter(reasons__isnull=False).exclude(reasons=[]).select_related("task")
    page = Paginator(worded, 25).get_page(request.GET.get("page"))
    rows = [
        (verdict, entry, (text[: entry["start"]], text[entry["start"] : entry["end"]], text[entry["end"] :]))
        for verdict in page
        for text in [verdict.task.instruction]
        for entry in verdict.reasons or []
    ]
    context = {
        "page": page,
        "rows": rows,
        "unworded": len(reasons.unworded(task_set)) + task_set.tasks.count() - verdicts.count(),
        "unreviewed": worded.filter(reasons_reviewed=False).count(),
        "job": task_set.jobs.filter(kind=Job.Kind.EXPLAIN).last(),
    }
    return render(request, "researcher/reasons.html", frame(request, task_set) | context)
