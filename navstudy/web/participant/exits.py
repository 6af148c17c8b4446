from django.http import HttpRequest, HttpResponse

from navstudy.kinds import kind_of
from navstudy.models import Job, Participant, Study
from navstudy.recruitment import Entry, platform_of
from navstudy.services import jobs
from navstudy.web.participant.language import participant_page

STATUSES = {"bad_link": 400, "unavailable": 503}


def exit_page(
    request: HttpRequest,
    study: Study,
    exit: str,
    participant: Participant | None = None,
    *,
    entry: Entry | None = None,
    preview: bool = False,
) -> HttpResponse:
    """`exit` is a field of the study's codes, or one of the endings that have no code. With an `entry`, the page looks
    in site storage for a place that this visitor already has."""
    platform, code = platform_of(study), dict(study.config.codes).get(exit)
    real = not preview and (participant is None or participant.kind == Participant.Kind.PERSON)
    context = {
        "exit": exit,
        "participant": participant,
        "practised": exit == "screened_out" and participant and participant.trials.filter(answered=True).exists(),
        "finds_own_way": not kind_of(study.config).shows_route,
        "entry": entry,
        "platform": platform,
        "job": jobs.leading(study.jobs.filter(kind=Job.Kind.ANNOTATE)) if exit == Study.Status.PREPARING else None,
        "code": code if real or not code else "PREVIEW",
        "exit_url": platform.exit_url(exit, code) if code and real else None,
    }
    return participant_page(request, study, "exit", context, status=STATUSES.get(exit, 200))
