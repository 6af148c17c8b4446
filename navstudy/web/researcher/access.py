from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect

from navcore.errors import InputError
from navstudy.services.studies import studies_for

View = Callable[..., HttpResponseBase]


def researcher(request: HttpRequest) -> User:
    """The middleware lets nobody in who is not signed in."""
    return cast(User, request.user)


def study_view(view: View) -> View:
    """Gives the view the study in place of its slug. Another researcher's study is as absent as one that never was.

    An action that is refused goes back to the study with the reason.
    """

    @wraps(view)
    def wrapper(request: HttpRequest, slug: str, **arguments: Any) -> HttpResponseBase:
        study = get_object_or_404(studies_for(researcher(request)), slug=slug)
        try:
            return view(request, study, **arguments)
        except InputError as error:
            messages.error(request, str(error))
            return redirect("study", slug)

    return wrapper
