from django.conf import settings
from django.db.models import Avg, Count, FloatField, Q
from django.db.models.fields import IntegerField
from django.db.models.functions import Cast
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from navstudy.models import Participant, Study
from navstudy.services import enrolment, studies
from navstudy.services.export import Selection, zip_export
from navstudy.web.researcher.access import researcher, study_view


def study_list(request: HttpRequest) -> HttpResponse:
    people = Q(participants__kind=Participant.Kind.PERSON)
    listed = studies.studies_for(researcher(request)).annotate(
        joined=Count("participants", filter=people),
        completed=Count("participants", filter=people & Q(participants__status=Participant.Status.COMPLETED)),
    )
    return render(request, "researcher/studies.html", {"studies": listed.select_related("owner").order_by("-id")})


@study_view
def overview(request: HttpRequest, study: Study) -> HttpResponse:
    selection = Selection(study)
    means = (
        selection.trials()
        .counted()
        .order_by()
        .values("stimulus__condition")
        .annotate(
            trials=Count("id"),
            people=Count("participant", distinct=True),
            rate=Avg(Cast("success", IntegerField()), output_field=FloatField()),
            error=Avg("nav_error"),
            fidelity=Avg("ndtw"),
        )
    )
    by_condition = {row["stimulus__condition"]: row for row in means}
    path = reverse("join", args=[study.slug])
    context = {
        "study": study,
        "link": settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path),
        "conditions": [(condition, by_condition.get(condition.id)) for condition in study.conditions.all()],
        "counts": selection.participants().aggregate(
            joined=Count("id"), completed=Count("id", filter=Q(status=Participant.Status.COMPLETED))
        ),
        "trials": sum(row["trials"] for row in means),
        "job": study.jobs.last(),
    }
    return render(request, "researcher/overview.html", context)


@require_POST
@study_view
def preview(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    return redirect("walk", enrolment.start_preview(get_object_or_404(study.conditions, number=number)).token)


@require_POST
@study_view
def prepare(request: HttpRequest, study: Study) -> HttpResponse:
    studies.prepare(study)
    return redirect("study", study.slug)


@study_view
def download(request: HttpRequest, study: Study) -> StreamingHttpResponse:
    selection = Selection(study, simulated="simulated" in request.GET, identified="identified" in request.GET)
    name = f"{study.slug}{'-simulated' if selection.simulated else ''}.zip"
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return StreamingHttpResponse(zip_export(selection), content_type="application/zip", headers=headers)
