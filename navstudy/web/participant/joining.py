from dataclasses import astuple
from urllib.parse import urlencode

from django.contrib.auth.decorators import login_not_required
from django.core import signing
from django.db import OperationalError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt, csrf_protect
from django.views.decorators.http import require_http_methods, require_safe

from navstudy.models import Study
from navstudy.models.participants import new_token
from navstudy.recruitment import ANONYMOUS, BadEntry, Entry, platform_of
from navstudy.recruitment.prolific_signature import KeysUnavailable, verified_entry
from navstudy.services import health
from navstudy.services.languages.activation import in_language
from navstudy.services.pay import arrivals
from navstudy.services.prepared import prepared
from navstudy.services.trials import enrolment
from navstudy.services.trials.arrivals import count_arrival
from navstudy.services.trials.described import KnowsTheRoutes, known_routes
from navstudy.web.limits import ARRIVALS, JOINS, address, too_many
from navstudy.web.links import study_url
from navstudy.web.participant.cookies import other_tokens, token_in, with_token
from navstudy.web.participant.exits import exit_page
from navstudy.web.participant.language import participant_page

VERIFIED_FOR = 24 * 3600


_launched = prepared(lambda slug: Study.objects.filter(slug=slug, launched_at__isnull=False, imported=False))


def launched_study(slug: str) -> Study:
    for study in _launched(slug):
        return study
    raise Http404


@login_not_required
@csrf_exempt
@require_http_methods(["GET", "HEAD", "POST"])
def join(request: HttpRequest, slug: str) -> HttpResponse:
    """The CSRF check comes once the study is known, so that its refusal too is in the study's language."""
    study = launched_study(slug)
    with in_language(study.config.language):
        return _join(request, study)


@csrf_protect
def _join(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method == "POST" and (wait := JOINS.take(address(request))):
        return too_many(request, wait)
    entry = ANONYMOUS
    try:
        if study.config.recruitment.signed_entry and "verified" not in request.GET:
            return _verify(request, study)
        entry = _entry(request, study)
        return _admit(request, study, entry)
    except BadEntry:
        return _turn_away(request, study, "bad_link", ANONYMOUS)
    except OperationalError:
        health.mark(health.NOT_SAVING)
        return exit_page(request, study, "unavailable")
    except KeysUnavailable:
        return _turn_away(request, study, "unavailable", ANONYMOUS)
    except enrolment.AlreadyJoined:
        return exit_page(request, study, "already_joined", entry=entry)
    except KnowsTheRoutes:
        return exit_page(request, study, "knows_routes", entry=entry)
    except enrolment.NoRoom:
        return exit_page(request, study, "full" if study.status == Study.Status.OPEN else study.status, entry=entry)


def _entry(request: HttpRequest, study: Study) -> Entry:
    if not study.config.recruitment.signed_entry:
        return platform_of(study).entry(request.GET.dict())
    try:
        return Entry(*signing.loads(request.GET.get("verified", ""), salt=study.slug, max_age=VERIFIED_FOR))
    except signing.BadSignature:
        raise BadEntry from None


def _turn_away(request: HttpRequest, study: Study, exit: str, entry: Entry) -> HttpResponse:
    """These exits say that nothing was recorded, which is untrue of someone who has joined, as in another tab."""
    try:
        known = enrolment.returning(study, token_in(request, study), entry)
    except enrolment.AlreadyJoined:
        return exit_page(request, study, "already_joined", entry=entry)
    if known:
        return redirect(reverse("walk", args=[known.token]) + ("?declined" if exit == "no_consent" else ""))
    return exit_page(request, study, exit, entry=entry)


def _verify(request: HttpRequest, study: Study) -> HttpResponse:
    """Prolific's signature lasts two minutes, less than reading the consent may take, so we swap it for our own."""
    entry = verified_entry(platform_of(study), request.GET.dict(), study_url(request, study))
    return redirect(f"{request.path}?{urlencode({'verified': signing.dumps(astuple(entry), salt=study.slug)})}")


def _admit(request: HttpRequest, study: Study, entry: Entry) -> HttpResponse:
    token = token_in(request, study)
    if known := enrolment.returning(study, token, entry):
        return redirect("walk", known.token)
    if study.status == Study.Status.OPEN and health.stopping_joins(study):
        return exit_page(request, study, "unavailable", entry=entry)
    if request.method == "POST":
        return (
            redirect("walk", arrivals.admit(study, token, entry, other_tokens(request, study)).token)
            if token
            else redirect("incompatible", study.slug)
        )
    if not arrivals.may_join(study, entry):
        raise enrolment.NoRoom
    known_routes(study, entry.external_id, other_tokens(request, study))  # so nobody reads the consent in vain
    if request.method == "GET" and not token and not ARRIVALS.take(address(request)):
        count_arrival(study)
    query = f"?{request.GET.urlencode()}" if request.GET else ""  # the exits must know whom the link names
    page = participant_page(request, study, "join", {"entry": entry, "query": query})
    return with_token(page, study, token or new_token())


@login_not_required
@require_safe
def declined(request: HttpRequest, slug: str) -> HttpResponse:
    return _exit_before_joining(request, launched_study(slug), "no_consent")


@login_not_required
@require_safe
def incompatible(request: HttpRequest, slug: str) -> HttpResponse:
    return _exit_before_joining(request, launched_study(slug), "incompatible")


def _exit_before_joining(request: HttpRequest, study: Study, exit: str) -> HttpResponse:
    try:
        entry = _entry(request, study)
    except BadEntry:
        entry = ANONYMOUS
    return _turn_away(request, study, exit, entry)
