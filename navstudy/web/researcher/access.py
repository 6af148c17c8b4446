from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from django.contrib import messages
from django.contrib.auth.models import User
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.utils.http import content_disposition_header

from navcore.errors import InputError
from navstudy.services.studies.lifecycle import studies_for
from navstudy.web.sessions import referring_page

View = Callable[..., HttpResponseBase]
MEDIA_TYPES = {
    "html": "text/html",
    "json": "application/json",
    "md": "text/markdown",
    "svg": "image/svg+xml",
    "tex": "application/x-tex",
    "toml": "application/toml",
}


def researcher(request: HttpRequest) -> User:
    """The middleware lets nobody in who is not signed in."""
    return cast(User, request.user)


def back(request: HttpRequest, otherwise: str, *arguments: object) -> HttpResponseBase:
    """To the page whose form was sent."""
    page = referring_page(request)
    return redirect(page) if page else redirect(otherwise, *arguments)


def attachment(name: str, text: str) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(text, content_type=f"{MEDIA_TYPES[name.rpartition('.')[2]]}; charset=utf-8", headers=headers)


def cleaned(form: BaseForm) -> dict[str, Any]:
    """For the small forms that have no page of their own to show errors on."""
    if not form.is_valid():
        name, errors = next(iter(form.errors.items()))
        raise InputError(f"{form[name].label}: {errors[0]}")
    return form.cleaned_data


def study_view(view: View) -> View:
    """Gives the view the study in place of its slug. Another researcher's study is as absent as one that never was.

    An action that is refused goes back with the reason.
    """

    @wraps(view)
    def wrapper(request: HttpRequest, slug: str, **arguments: Any) -> HttpResponseBase:
        study = get_object_or_404(studies_for(researcher(request)), slug=slug)
        try:
            return view(request, study, **arguments)
        except InputError as error:
            messages.error(request, str(error))
            response = back(request, "study", slug) if request.method == "POST" else redirect("study", slug)
            response.refused = True  # type: ignore[attr-defined]
            return response

    return wrapper
