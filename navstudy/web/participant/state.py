"""All that the browser is told about a trial: what every kind has, and what its Stage adds."""

from typing import Any, Literal, TypedDict

from django.utils import timezone

from navstudy.models import Participant, Trial
from navstudy.services.languages.activation import in_language
from navstudy.services.prepared import prepared
from navstudy.services.trials.questionnaires import due
from navstudy.services.trials.staging import progress_of, stage_of
from navstudy.web.participant.graphs import graph_of
from navstudy.web.participant.questions import Question, told_question


class SharedState(TypedDict):
    type: Literal["trial"]
    number: int
    routes: int
    hasPractice: bool
    attempt: int | None
    language: str
    questions: list[Question]
    graph: str  # the address of the scene's viewpoints
    t: int
    seq: int
    phase: str
    at: int
    heading: float
    elevation: float


_active = prepared(lambda pk: Participant.objects.filter(id=pk, status=Participant.Status.ACTIVE))
_numbers = prepared(lambda participant: Trial.objects.filter(participant=participant).values_list("number"))
_open_trial = prepared(lambda participant: Trial.objects.filter(participant=participant, finished=False)[:1])


def current_state(participant_id: int) -> dict[str, Any]:
    active, trials = _active(participant_id), _open_trial(participant_id)
    if not active or not trials:
        return {"type": "over"}
    trial = trials[0]
    trial.participant = active[0]
    config = stage_of(trial.stimulus_id).config
    if due(trial.participant, config):  # the page reloads, and shows the questionnaire
        return {"type": "over"}
    with in_language(config.language):
        return _trial_state(trial, [number for (number,) in _numbers(participant_id)])


def first_view(participant: Participant) -> dict[str, Any] | None:
    """Where they stand, for the page to start on its pictures while its socket is still connecting."""
    if (trial := next(iter(_open_trial(participant.id)), None)) is None:
        return None
    graph, progress = graph_of(stage_of(trial.stimulus_id).scene_id), progress_of(trial)
    pose = {"viewpoint": graph.viewpoints[progress.at], "heading": progress.heading, "elevation": progress.elevation}
    return pose | {"graph": graph.url(participant.token)}


def _trial_state(trial: Trial, numbers: list[int]) -> dict[str, Any]:
    stage, progress = stage_of(trial.stimulus_id), progress_of(trial)
    away = round((timezone.now() - trial.started_at).total_seconds() * 1000) if trial.started_at else 0
    return {
        "type": "trial",
        "number": trial.number,
        "routes": sum(number > 0 for number in numbers),
        "hasPractice": any(number <= 0 for number in numbers),
        "attempt": trial.number + stage.config.practice_attempts if trial.number <= 0 else None,
        "language": stage.task.language,
        "questions": [told_question(question) for question in stage.questions],
        "graph": graph_of(stage.scene_id).url(trial.participant.token),
        "t": max(progress.t, away),
        **{name: getattr(progress, name) for name in ("seq", "phase", "at", "heading", "elevation")},
        **stage.told(progress),
    }
