"""All that the browser is told about a trial. static/src/protocol.ts has the same shapes."""

from typing import Any

from django.utils import timezone

from navstudy.models import Participant, Scene
from navstudy.services.staging import Stage, progress_of, stage_of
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
        "segments": _segments(stage),
        "questions": [{"id": q.id, "html": str(markdown_line(q.text)), "labels": q.labels} for q in stage.questions],
        "goalCheck": limit != 0,
        "checksLeft": None if limit is None else limit - progress.checks,
        "scene": scene_for_viewer(stage.scene_id),
        "t": max(progress.t, away),
        **{name: getattr(progress, name) for name in ("seq", "phase", "at", "heading", "elevation", "choices")},
    }


def scene_for_viewer(scene_id: int) -> list[dict[str, Any]]:
    """The whole graph, so that walking goes on offline and no viewpoint stands out. Viewpoints go by index alone,
    since a public dataset would give the route from their ids."""
    scene = Scene.objects.defer("labels").get(id=scene_id)
    columns = (scene.graph[key] for key in ("viewpoints", "positions", "heights", "links"))
    return [
        {"position": [round(metres, 3) for metres in position], "height": round(height, 2), "links": links}
        | dict(zip(("folder", "grid"), scene.panoramas[viewpoint], strict=True))
        for viewpoint, position, height, links in zip(*columns, strict=True)
    ]


def _segments(stage: Stage) -> list[dict[str, Any]]:
    """The text is cut here because browsers count characters in UTF-16, and offsets are in code points."""
    text, position = stage.task.instruction, 0
    segments: list[dict[str, Any]] = []
    for number, span in enumerate(stage.highlights):
        offered = {"suggestions": span.suggestions} if stage.condition.suggestions else {}
        segments += [{"text": text[position : span.start]}, {"text": span.text(text), "highlight": number, **offered}]
        position = span.end
    return [*segments, {"text": text[position:]}]
