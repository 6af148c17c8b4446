"""Which questionnaire a participant must answer now, storing their answers, and reading them back."""

import random
from collections import defaultdict
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from navstudy.kinds.events import Refused
from navstudy.kinds.questionnaires.answers import Answers, asked, screens_out, simulated_answers, value_of
from navstudy.kinds.questionnaires.columns import row
from navstudy.kinds.questions import check_answers
from navstudy.models import Job, Participant, Response
from navstudy.models.config import StudyConfig
from navstudy.models.questions import QuestionnaireQuestion
from navstudy.services import jobs
from navstudy.services.trials.enrolment import finish

Part = Response.Part


def questions_of(config: StudyConfig, part: str) -> list[QuestionnaireQuestion]:
    return config.before if part == Part.BEFORE else config.after


def due(participant: Participant, config: StudyConfig) -> str | None:
    """The questionnaire that an active participant must answer before anything else, if there is one."""
    if not config.before and not config.after:
        return None
    answered = set(participant.responses.values_list("part", flat=True))
    if config.before and Part.BEFORE not in answered:
        return Part.BEFORE
    if config.after and Part.AFTER not in answered and not participant.trials.filter(finished=False).exists():
        return Part.AFTER
    return None


@transaction.atomic
def respond(participant_id: int, part: str, answers: Answers) -> None:
    """The first answers stand: sending them again, or others from a second tab, changes nothing."""
    participant = Participant.objects.select_for_update().get(id=participant_id)
    config = participant.study.config
    if participant.status != Participant.Status.ACTIVE or participant.responses.filter(part=part).exists():
        return
    if part != due(participant, config):
        raise Refused("that questionnaire is not the one to answer now")
    questions = questions_of(config, part)
    check_answers(list(asked(questions)), answers)
    Response.objects.create(participant=participant, part=part, answers=answers)
    if any(screens_out(question, answers) for question in questions):
        finish(participant, Participant.Status.SCREENED_OUT)
    else:
        complete_if_done(participant, config)


def complete_if_done(participant: Participant, config: StudyConfig) -> None:
    """A study is completed with its last trial or its last questionnaire, whichever is later."""
    if participant.trials.filter(finished=False).exists() or due(participant, config):
        return
    finish(participant, Participant.Status.COMPLETED)
    if config.recruitment.platform == "sona" and participant.kind == Participant.Kind.PERSON:
        jobs.enqueue(Job.Kind.GRANT_CREDIT, study_id=participant.study_id)


def simulate_due(participant: Participant, config: StudyConfig, chance: random.Random) -> None:
    if part := due(participant, config):
        respond(participant.id, part, simulated_answers(questions_of(config, part), chance))


def stored_answers(participants: QuerySet[Participant]) -> dict[int, dict[str, Any]]:
    """Both questionnaires' answers as they are stored, by the id of each participant who has given any."""
    found: dict[int, dict[str, Any]] = defaultdict(dict)
    responses = Response.objects.filter(participant__in=participants)
    for participant_id, answers in responses.values_list("participant_id", "answers"):
        found[participant_id] |= answers
    return dict(found)


def answers_of(config: StudyConfig, participants: QuerySet[Participant]) -> dict[int, dict[str, Any]]:
    """The same as values, by the question's id: see `value_of`. A question that was skipped has no key."""
    questions = config.before + config.after
    return {
        participant_id: {q.id: value for q in questions if (value := value_of(q, answers)) is not None}
        for participant_id, answers in stored_answers(participants).items()
    }


def listed_answers(participant: Participant) -> list[tuple[QuestionnaireQuestion, object, bool]]:
    """Each question that they answered, with its cell in the export, and whether it screened them out."""
    config = participant.study.config
    questions = config.before + config.after
    answers = stored_answers(Participant.objects.filter(id=participant.id)).get(participant.id, {})
    cells = row(questions, answers)
    return [(q, cells[q.id], screens_out(q, answers)) for q in questions if cells[q.id] is not None]
