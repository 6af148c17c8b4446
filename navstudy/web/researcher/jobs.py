from django.contrib import messages
from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_POST

from navstudy.models import Job
from navstudy.services import jobs
from navstudy.services.studies.lifecycle import cancel_launch, studies_for
from navstudy.services.tasks.access import can_label
from navstudy.web.researcher.access import back, researcher


@require_POST
def cancel(request: HttpRequest, job_id: int) -> HttpResponseBase:
    user = researcher(request)
    job = get_object_or_404(Job, id=job_id)
    own = user.is_superuser or job.owner == user or studies_for(user).filter(id=job.study_id or 0).exists()
    if not own and not (job.task_set and can_label(user, job.task_set)):
        raise Http404
    stop = cancel_launch if job.kind == Job.Kind.LAUNCH else jobs.cancel
    if not stop(job, user) and job.status != Job.Status.CANCELLED:
        messages.error(request, "That had already ended, so it was not cancelled.")
    return back(request, "studies")
