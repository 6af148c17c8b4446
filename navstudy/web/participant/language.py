from collections.abc import Mapping

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from navstudy.models import Study
from navstudy.services.languages.activation import in_language


def participant_page(
    request: HttpRequest, study: Study, name: str, context: Mapping[str, object], status: int = 200
) -> HttpResponse:
    """The template participant/`name`.html, in the study's language."""
    with in_language(study.config.language):
        return render(request, f"participant/{name}.html", {"study": study, **context}, status=status)
