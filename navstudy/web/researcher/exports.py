from django.http import FileResponse, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from navstudy.models import Job, Study
from navstudy.services.export import Selection
from navstudy.services.export.deliveries import archive_of, request_export
from navstudy.web.researcher.access import researcher, study_view


@study_view
def start(request: HttpRequest, study: Study) -> HttpResponse:
    query = request.GET
    selection = Selection(study, "simulated" in query, "identified" in query, logs="no-logs" not in query)
    return redirect("export", study.slug, request_export(selection, researcher(request)).id)


@study_view
def page(request: HttpRequest, study: Study, job_id: int | None = None) -> HttpResponse:
    job = None if job_id is None else get_object_or_404(study.jobs, kind=Job.Kind.EXPORT, id=job_id)
    ready = job is not None and job.status == Job.Status.DONE and archive_of(job).is_file()
    return render(request, "researcher/export.html", {"study": study, "job": job, "ready": ready})


@study_view
def archive(request: HttpRequest, study: Study, job_id: int) -> HttpResponseBase:
    job = get_object_or_404(study.jobs, kind=Job.Kind.EXPORT, id=job_id)
    name = study.slug + "-simulated" * job.arguments["simulated"] + "-results" * (not job.arguments["logs"])
    try:
        response = FileResponse(archive_of(job).open("rb"), as_attachment=True, filename=f"{name}.zip")
    except FileNotFoundError:
        return redirect("export", study.slug, job_id)
    response.block_size = 1 << 20
    return response
