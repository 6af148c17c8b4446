"""All that the browser is told about a trial: what every kind has, and what its Stage adds."""

from typing import Any, Literal

from django.utils import timezone
from typing_extensions import TypedDict

from navstudy.models import Participant, Trial
from navstudy.services.languages.activation import in_language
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


def current_state(participant_id: int) -> dict[str, Any]:
    participant = Participant.objects.filter(id=participant_id, status=Participant.Status.ACTIVE).first()
    trials = list(participant.trials.all()) if participant else []
    trial = next((trial for trial in trials if not trial.finished), None)
    if trial is None:
        return {"type": "over"}
    config = stage_of(trial.stimulus_id).config
    if due(trial.participant, config):  # the page reloads, and shows the questionnaire
        return {"type": "over"}
    with in_language(config.language):
        return _trial_state(trial, trials)


def first_view(participant: Participant) -> dict[str, Any] | None:
    """Where they stand, for the page to start on its pictures while its socket is still connecting."""
    if (trial := participant.trials.filter(finished=False).first()) is None:
        return None
    graph, progress = graph_of(stage_of(trial.stimulus_id).scene_id), progress_of(trial)
    pose = {"viewpoint": graph.viewpoints[progress.at], "heading": progress.heading, "elevation": progress.elevation}
    return pose | {"graph": graph.url(participant.token)}


def _trial_state(trial: Trial, trials: list[Trial]) -> dict[str, Any]:
    stage, progress = stage_of(trial.stimulus_id), progress_of(trial)
    away = round((timezone.now() - trial.started_at).total_seconds() * 1000) if trial.started_at else 0
    return {
        "type": "trial",
        "number": trial.number,
        "routes": sum(other.number > 0 for other in trials),
        "hasPractice": trials[0].number <= 0,
        "attempt": trial.number + stage.config.practice_attempts if trial.number <= 0 else None,
        "language": stage.task.language,
        "questions": [told_question(question) for question in stage.questions],
        "graph": graph_of(stage.scene_id).url(trial.participant.token),
        "t": max(progress.t, away),
        **{name: getattr(progress, name) for name in ("seq", "phase", "at", "heading", "elevation")},
        **stage.told(progress),
    }
