from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from django.contrib import messages
from django.contrib.auth.models import User
from django.forms import BaseForm
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect

from navcore.errors import InputError
from navstudy.services.studies.lifecycle import studies_for
from navstudy.web.sessions import referring_page

View = Callable[..., HttpResponseBase]


def researcher(request: HttpRequest) -> User:
    """The middleware lets nobody in who is not signed in."""
    return cast(User, request.user)


def back(request: HttpRequest, otherwise: str, *arguments: object) -> HttpResponseBase:
    """To the page whose form was sent."""
    page = referring_page(request)
    return redirect(page) if page else redirect(otherwise, *arguments)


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
            response.refused = True  # type: ignore[union-attr]
            return response

    return wrapper
