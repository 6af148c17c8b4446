from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from navstudy.models import Study
from navstudy.models.participants import new_token
from navstudy.services import enrolment
from navstudy.web.participant.cookies import token_in, with_token
from navstudy.web.participant.exits import exit_page


def launched_study(slug: str) -> Study:
    return get_object_or_404(Study, slug=slug, launched_at__isnull=False, imported=False)


@login_not_required
@require_http_methods(["GET", "HEAD", "POST"])
def join(request: HttpRequest, slug: str) -> HttpResponse:
    study = launched_study(slug)
    token, external_id = token_in(request, study), request.GET.get("participant", "").strip()
    if len(external_id) > 200 or not external_id.isprintable():
        return exit_page(request, study, "bad_link")
    if known := enrolment.returning(study, token, external_id):
        return redirect("walk", known.token)
    if request.method == "POST":
        if not token:
            return redirect("incompatible", slug)
        try:
            return redirect("walk", enrolment.join(study, token, external_id).token)
        except enrolment.NoRoom:
            return _no_room(request, study)
    if not enrolment.has_room(study):
        return _no_room(request, study)
    page = render(request, "participant/join.html", {"study": study, "anonymous": not external_id})
    return with_token(page, study, token or new_token())


def _no_room(request: HttpRequest, study: Study) -> HttpResponse:
    return exit_page(request, study, "full" if study.status == Study.Status.OPEN else study.status)


@login_not_required
@require_safe
def declined(request: HttpRequest, slug: str) -> HttpResponse:
    return exit_page(request, launched_study(slug), "no_consent")


@login_not_required
@require_safe
def incompatible(request: HttpRequest, slug: str) -> HttpResponse:
    return exit_page(request, launched_study(slug), "incompatible")
