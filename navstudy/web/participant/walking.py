from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST, require_safe

from navstudy.models import Participant
from navstudy.services.studies.lifecycle import study_with_id
from navstudy.services.trials import enrolment
from navstudy.services.trials.questionnaires import due
from navstudy.web.participant.cookies import with_token
from navstudy.web.participant.exits import exit_page
from navstudy.web.participant.language import participant_page
from navstudy.web.participant.questionnaire import questionnaire_page
from navstudy.web.participant.state import first_view


@login_not_required
@require_safe
def walk(request: HttpRequest, token: str) -> HttpResponse:
    """A participant's personal link. It holds a code only once the database says that their study has ended."""
    if (participant := enrolment.holder_of(token)) is None:
        raise Http404
    study = participant.study = study_with_id(participant.study_id)
    if participant.status != Participant.Status.ACTIVE:
        page = exit_page(request, study, participant.status, participant)
    elif "declined" in request.GET:
        page = participant_page(request, study, "begun", {"participant": participant})
    elif part := due(participant, study.config):
        page = questionnaire_page(request, participant, part)
    else:
        page = participant_page(request, study, "walk", {"participant": participant, "first": first_view(participant)})
    return with_token(page, study, token) if participant.kind == Participant.Kind.PERSON else page


@login_not_required
@csrf_exempt
@require_POST
def leave(request: HttpRequest, token: str) -> HttpResponse:
    """The secret in the address is the proof that the request is theirs, so this works with no cookie."""
    enrolment.finish(get_object_or_404(Participant, token=token), Participant.Status.WITHDRAWN)
    return redirect("walk", token)
