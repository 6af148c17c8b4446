from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from navstudy.models import Participant, Study


def exit_page(request: HttpRequest, study: Study, exit: str, participant: Participant | None = None) -> HttpResponse:
    """`exit` is a field of the study's codes, or one of the endings that have no code."""
    context = {"study": study, "exit": exit, "participant": participant, "code": dict(study.config.codes).get(exit)}
    return render(request, "participant/exit.html", context)
