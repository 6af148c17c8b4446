"""The highlights, suggestions and reasons that a condition shows with each instruction."""

from collections.abc import Iterator

from navcore.highlights import choose_highlights
from navcore.spans import Span
from navstudy.kinds.base import Material
from navstudy.models import Condition, Stimulus, Task
from navstudy.models.config import DETECTOR, GOLD, NO_HIGHLIGHTS, ConditionConfig


def freeze(condition: Condition, settings: ConditionConfig, material: Material) -> list[Stimulus] | None:
    """Practice and check tasks are shown plain."""
    if settings.highlights == DETECTOR and not _take_detector(condition, settings, material.sources[condition.number]):
        return None
    return [
        _stimulus(task, settings, condition)
        if role == Stimulus.Role.ROUTE
        else Stimulus(condition=condition, task=task, role=role)
        for role, task in material.by_role(condition)
    ]


def _take_detector(condition: Condition, settings: ConditionConfig, tasks: list[Task]) -> bool:
    """A condition needs every task judged, and all by one version of the detector."""
    detections = [task.detection for task in tasks if task.detection]
    if len(detections) < len(tasks) or len({detection["version"] for detection in detections}) != 1:
        return False
    threshold = detections[0]["threshold"] if settings.threshold is None else settings.threshold
    evidence = sorted({detection["evidence"] for detection in detections if not detection["error"]})
    condition.detector = {"version": detections[0]["version"], "threshold": threshold, "evidence": evidence}
    return True


def _stimulus(task: Task, settings: ConditionConfig, condition: Condition) -> Stimulus:
    highlights = _highlights(task, settings, condition)
    return Stimulus(
        condition=condition,
        task=task,
        role=Stimulus.Role.ROUTE,
        highlights=[span.to_json() for span in highlights],
        reasons=[_reason(task, span) for span in highlights] if settings.reasons else [],
        gold=task.gold,
    )


def _reason(task: Task, highlight: Span) -> str | None:
    """A highlight that covers a whole clause takes the first reason that was approved for a phrase in it."""
    inside = (
        entry for entry in task.reasons or [] if highlight.start <= entry["start"] < entry["end"] <= highlight.end
    )
    return next((entry["chosen"] for entry in inside if entry["chosen"]), None)


def _highlights(task: Task, settings: ConditionConfig, condition: Condition) -> list[Span]:
    if condition.detector and task.detection:
        spans = [Span.from_json(span) for span in task.detection["spans"]]
        chosen = choose_highlights(task.instruction, spans, condition.detector["threshold"], settings.max_highlights)
    else:
        stored = task.gold if settings.highlights == GOLD else task.highlights.get(settings.highlights)
        spans = [Span.from_json(span) for span in stored or []]
        chosen = choose_highlights(task.instruction, spans, cap=settings.max_highlights, merge=False)
    return chosen if settings.suggestions else [Span(span.start, span.end, (), span.probability) for span in chosen]


def highlight_problems(condition: ConditionConfig, tasks: list[Task]) -> Iterator[str]:
    source = condition.highlights
    if condition.reasons and (unread := sum(not task.reasons_reviewed for task in tasks)):
        yield f"condition {condition.name} shows reasons, but those of {unread} tasks await review under Tasks"
    if source in (NO_HIGHLIGHTS, DETECTOR):
        return
    if source == GOLD and (unlabelled := [task for task in tasks if task.gold is None]):
        yield f"condition {condition.name} shows gold labels, but task {unlabelled[0].instr_id} has none"
        return
    imported = sorted({name for task in tasks for name in task.highlights})
    if source != GOLD and source not in imported:
        known = ", ".join([NO_HIGHLIGHTS, DETECTOR, GOLD, *imported])
        yield f"condition {condition.name} takes highlights from {source}; its tasks offer {known}"
        return
    for task in tasks:
        for span in (task.gold if source == GOLD else task.highlights.get(source)) or []:
            words = task.instruction[span["start"] : span["end"]]
            if not words.strip():
                yield f"condition {condition.name} would highlight only blank space in task {task.instr_id}"
                return
            if condition.suggestions and not span["suggestions"]:
                yield f"condition {condition.name} shows suggestions, but “{words}” in task {task.instr_id} has none"
                return
