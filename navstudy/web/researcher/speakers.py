from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from navstudy.analysis.speakers import agreement, capability_gaps, followed_routes
from navstudy.models import Job, Study
from navstudy.services import jobs
from navstudy.services.export import Selection
from navstudy.web.researcher.kind_pages import kind_page

PLOT_SIDE = 300


@kind_page
def speakers(request: HttpRequest, study: Study) -> HttpResponse:
    job = study.jobs.filter(kind=Job.Kind.PREDICT).last()
    if request.method == "POST":
        if not (job and job.pending):
            jobs.enqueue(Job.Kind.PREDICT, study=study)
        return redirect("speakers", study.slug)
    routes = followed_routes(Selection(study))
    predicted = {int(task_id): score for task_id, score in job.result.items()} if job and job.result else {}
    points = [(predicted[each.id], each.mean) for route in routes for each in route if each.id in predicted]
    context = {
        "study": study,
        "job": job,
        "has_trials": bool(routes),
        "gaps": capability_gaps(routes),
        "agreement": agreement(routes, predicted),
        "points": [(round(PLOT_SIDE * x, 1), round(PLOT_SIDE * (1 - y), 1)) for x, y in points],
        "ticks": [(step / 4, PLOT_SIDE * step // 4, PLOT_SIDE * (4 - step) // 4) for step in range(5)],
    }
    return render(request, "researcher/speakers.html", context)
