"""All that the browser is told about a trial: what every kind has, and what its Stage adds."""

from typing import Any, Literal, NotRequired

from django.utils import timezone
from typing_extensions import TypedDict

from navstudy.models import Participant, Trial
from navstudy.services.languages.activation import in_language
from navstudy.services.scenes.store import viewer_scene
from navstudy.services.trials.questionnaires import due
from navstudy.services.trials.staging import progress_of, stage_of
from navstudy.web.participant.questions import Question, told_question


class Viewpoint(TypedDict):
    position: tuple[float, float, float]
    height: float
    links: list[int]
    folder: str
    grid: int
    turn: NotRequired[float]  # where heading 0 of its tiles points
    rings: NotRequired[list[tuple[int, float, float]]]  # a neighbour, and the heading and elevation of its ring


class SharedState(TypedDict):
    type: Literal["trial"]
    number: int
    routes: int
    hasPractice: bool
    attempt: int | None
    language: str
    questions: list[Question]
    scene: list[Viewpoint]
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
        "scene": viewer_scene(stage.scene_id),
        "t": max(progress.t, away),
        **{name: getattr(progress, name) for name in ("seq", "phase", "at", "heading", "elevation")},
        **stage.told(progress),
    }
