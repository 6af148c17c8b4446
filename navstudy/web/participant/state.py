"""All that the browser is told about a trial. static/src/protocol.ts has the same shapes."""

from typing import Any

from django.utils import timezone

from navcore.spans import segments
from navstudy.models import Participant
from navstudy.services.scenes.store import viewer_scene
from navstudy.services.trials.staging import Stage, progress_of, stage_of
from navstudy.web.filters import markdown_line


def current_state(participant_id: int) -> dict[str, Any]:
    participant = Participant.objects.filter(id=participant_id, status=Participant.Status.ACTIVE).first()
    trials = list(participant.trials.all()) if participant else []
    trial = next((trial for trial in trials if not trial.finished), None)
    if trial is None:
        return {"type": "over"}
    stage, progress = stage_of(trial.stimulus_id), progress_of(trial)
    away = round((timezone.now() - trial.started_at).total_seconds() * 1000) if trial.started_at else 0
    limit = stage.rules.checks
    return {
        "type": "trial",
        "number": trial.number,
        "routes": sum(other.number > 0 for other in trials),
        "hasPractice": bool(stage.config.practice),
        "attempt": trial.number + stage.config.practice_attempts if trial.number <= 0 else None,
        "language": stage.task.language,
        "segments": instruction_segments(stage),
        "questions": [{"id": q.id, "html": str(markdown_line(q.text)), "labels": q.labels} for q in stage.questions],
        "goalCheck": limit != 0,
        "checksLeft": None if limit is None else limit - progress.checks,
        "scene": viewer_scene(stage.scene_id),
        "t": max(progress.t, away),
        **{name: getattr(progress, name) for name in ("seq", "phase", "at", "heading", "elevation", "choices")},
    }


def instruction_segments(stage: Stage) -> list[dict[str, Any]]:
    """The text is cut here because browsers count characters in UTF-16, and offsets are in code points."""
    parts: list[dict[str, Any]] = []
    for text, number in segments(stage.task.instruction, stage.highlights):
        parts.append({"text": text} if number is None else {"text": text, "highlight": number})
        if number is not None and stage.condition.suggestions:
            parts[-1]["suggestions"] = stage.highlights[number].suggestions
        if number in stage.reasons:
            parts[-1]["reason"] = stage.reasons[number]
    return parts
