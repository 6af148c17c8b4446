from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_POST

from navstudy.models import Job
from navstudy.services import jobs
from navstudy.services.studies.lifecycle import studies_for
from navstudy.web.researcher.access import back, researcher


@require_POST
def cancel(request: HttpRequest, job_id: int) -> HttpResponseBase:
    user = researcher(request)
    own = Q() if user.is_superuser else Q(owner=user) | Q(study__in=studies_for(user)) | Q(task_set__owner=user)
    job = get_object_or_404(Job.objects.filter(own), id=job_id)
    if not jobs.cancel(job, user) and job.status != Job.Status.CANCELLED:
        messages.error(request, "That had already ended, so it was not cancelled.")
    return back(request, "studies")
