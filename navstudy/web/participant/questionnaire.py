"""A questionnaire's page, and the address that takes its answers."""

import orjson
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from navstudy.kinds.events import Refused
from navstudy.kinds.questionnaires.answers import asked
from navstudy.models import Participant
from navstudy.services.languages.activation import in_language
from navstudy.services.trials.questionnaires import questions_of, respond
from navstudy.web.filters import markdown_line
from navstudy.web.limits import MESSAGES, too_many
from navstudy.web.participant.language import participant_page
from navstudy.web.participant.questions import told_question


def questionnaire_page(request: HttpRequest, participant: Participant, part: str) -> HttpResponse:
    study = participant.study
    questions = questions_of(study.config, part)
    with in_language(study.config.language):
        told = [told_question(question) for question in asked(questions)]
    headings = {block.item_ids[0]: markdown_line(block.text) for block in questions if block.items}
    context = {"participant": participant, "part": part, "data": {"questions": told, "headings": headings}}
    return participant_page(request, study, "questionnaire", context)


@login_not_required
@csrf_exempt
@require_POST
def answer(request: HttpRequest, token: str, part: str) -> HttpResponse:
    """As with leaving, the secret in the address is the proof. The reply comes only after the commit."""
    participant = get_object_or_404(Participant, token=token)
    if wait := MESSAGES.take(participant.id, 10):
        return too_many(request, wait)
    try:
        answers = orjson.loads(request.body)
        if not isinstance(answers, dict):
            raise Refused("the answers must be an object")
        respond(participant.id, part, answers)
    except (orjson.JSONDecodeError, Refused) as error:
        return HttpResponse(str(error), content_type="text/plain", status=400)
    return HttpResponse(status=204)
