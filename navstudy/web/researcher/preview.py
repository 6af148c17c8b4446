"""A researcher goes through one condition as a participant would, from the consent page to the last."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from navcore.errors import InputError
from navstudy.models import Job, Participant, Study
from navstudy.services import jobs
from navstudy.services.studies import lifecycle
from navstudy.services.trials import enrolment
from navstudy.web.participant.exits import exit_page
from navstudy.web.participant.language import participant_page
from navstudy.web.researcher.access import study_view


@require_POST
@study_view
def begin(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    if not get_object_or_404(study.conditions, number=number).ready:
        lifecycle.prepare(study)
    return redirect("preview-consent", study.slug, number)


@study_view
def consent(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    condition = get_object_or_404(study.conditions, number=number)
    if study.imported:
        raise InputError("This study's trials were run elsewhere. Clone it to preview it.")
    if not condition.ready:
        job = jobs.leading(study.jobs.filter(kind=Job.Kind.ANNOTATE))
        return render(request, "researcher/preview_waiting.html", {"study": study, "condition": condition, "job": job})
    if request.method == "POST":
        return redirect("walk", enrolment.start_preview(condition).token)
    return participant_page(request, study, "join", {"participant": _previewer()})


@require_safe
@study_view
def leave(request: HttpRequest, study: Study, number: int, exit: str) -> HttpResponse:
    return exit_page(request, study, "no_consent" if exit == "declined" else exit, _previewer())


def _previewer() -> Participant:
    """Not saved: as for anyone, nothing is recorded before consent."""
    return Participant(kind=Participant.Kind.PREVIEW)
