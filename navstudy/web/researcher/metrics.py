"""Which metrics predict people."""

from codecs import BOM_UTF8
from statistics import fmean

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header

from navcore.formats.scores import read_scores
from navstudy.analysis.metrics import MIN_SYSTEMS, OUTCOMES, followed_instructions, our_predictors, prediction
from navstudy.kinds import kind_of
from navstudy.models import Job, Study
from navstudy.services import catalogue, jobs
from navstudy.services.export.encoding import csv_chunks
from navstudy.services.studies.metrics import instructions_of, store_metrics
from navstudy.web.researcher.access import study_view
from navstudy.web.researcher.catalogue import run_page
from navstudy.web.researcher.uploads import uploaded


@study_view
def metrics(request: HttpRequest, study: Study) -> HttpResponse:
    if kind_of(study.config).shows_route:
        raise Http404
    if request.method == "POST":
        if "remove" in request.POST:
            study.metrics.filter(name=request.POST["remove"].replace("\0", "")).delete()
        elif "listeners" in request.POST:
            if not study.jobs.filter(kind=Job.Kind.PREDICT, status__in=jobs.PENDING).exists():
                jobs.enqueue(Job.Kind.PREDICT, study=study)
        else:
            with uploaded(request) as path:
                messages.success(request, store_metrics(study, read_scores(path)))
        return redirect("metrics", study.slug)
    followed = followed_instructions(study)
    rows = [
        {"name": name, "found": prediction(followed, scores)}
        for name, scores in our_predictors(study, followed).items()
    ]
    for metric in study.metrics.all():
        scores = metric.scores_of(each.task for each in followed)
        rows.append({"name": metric.name, "metric": metric, "found": prediction(followed, scores)})
    systems = [
        {
            "name": name,
            "instructions": len(own),
            "trials": sum(each.trials for each in own),
            "means": [fmean(each.people[outcome] for each in own) for outcome in OUTCOMES]
            + [row["found"].means.get(name) for row in rows],  # type: ignore[attr-defined]
        }
        for name in sorted({each.system for each in followed})
        for own in [[each for each in followed if each.system == name]]
    ]
    context = {
        "study": study,
        "followed": len(followed),
        "rows": rows,
        "systems": systems,
        "min_systems": MIN_SYSTEMS,
        "others": catalogue.choices("listener"),
        "jobs": [*study.jobs.filter(kind=Job.Kind.PREDICT).reverse()[:1], *study.jobs.filter(kind=Job.Kind.RUN_MODEL)],
    }
    return render(request, "researcher/metrics.html", context)


@study_view
def run_listener(request: HttpRequest, study: Study) -> HttpResponse:
    return run_page(request, study, {"study": study, "frame": "researcher/study.html"}, redirect("metrics", study.slug))


@study_view
def instruction_file(request: HttpRequest, study: Study) -> HttpResponse:
    """To be given a column for each metric, and uploaded."""
    headers = {"Content-Disposition": content_disposition_header(True, f"{study.slug}-instructions.csv")}
    columns = ("instr_id", "system", "path_id", "instruction")
    rows = (vars(task) | {"system": system} for system, task in instructions_of(study))
    content = [BOM_UTF8, *csv_chunks(columns, rows)]  # for Excel
    return HttpResponse(content, content_type="text/csv; charset=utf-8", headers=headers)
