"""One cookie for each study holds the browser's token. It is set before consent, so that consenting twice, by a double
click or in two tabs, makes one participant. It is signed, so that nobody can choose a guessable token."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from navstudy.models import Study

LIFETIME = 90 * 24 * 3600


def token_in(request: HttpRequest, study: Study) -> str:
    return request.get_signed_cookie(f"study_{study.id}", "") or ""


def all_tokens(request: HttpRequest) -> list[str]:
    names = [name for name in request.COOKIES if name.startswith("study_")]
    return [token for name in names if (token := request.get_signed_cookie(name, "", max_age=LIFETIME))]


def other_tokens(request: HttpRequest, study: Study) -> list[str]:
    own = token_in(request, study)
    return [token for token in all_tokens(request) if token != own]


def with_token(response: HttpResponse, study: Study, token: str) -> HttpResponse:
    secure = settings.SESSION_COOKIE_SECURE
    response.set_signed_cookie(
        f"study_{study.id}", token, max_age=LIFETIME, httponly=True, samesite="Lax", secure=secure
    )
    return response
