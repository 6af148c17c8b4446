"""Fixes what each condition shows, so that no model runs, and no label can change, while people are navigating."""

from navcore.highlights import choose_highlights
from navcore.spans import Span
from navstudy.models import Condition, Stimulus, Study, Task
from navstudy.models.config import DETECTOR, GOLD, ConditionConfig
from navstudy.services.studies.preflight import study_tasks
from navstudy.services.tasks.task_sets import dump_spans, load_spans


def freeze_conditions(study: Study) -> bool:
    """Make the stimuli of each condition that lacks them and can have them. Says whether all are now ready."""
    config, sets = study.config, study_tasks(study.config)
    all_ready = True
    for condition in study.conditions.filter(ready=False):
        settings = config.conditions[condition.number]
        tasks = sets[config.source(settings)]
        if settings.highlights == DETECTOR and not _take_detector(condition, settings, tasks):
            all_ready = False
            continue
        stimuli = [_stimulus(task, settings, condition) for task in tasks]
        for role, name in ((Stimulus.Role.PRACTICE, config.practice), (Stimulus.Role.CHECK, config.check_tasks)):
            stimuli += [Stimulus(condition=condition, task=task, role=role) for task in (sets[name] if name else [])]
        Stimulus.objects.bulk_create(stimuli, batch_size=2000)
        condition.ready = True
        condition.save()
    return all_ready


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
        highlights=dump_spans(highlights),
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
        spans = load_spans(task.detection["spans"])
        chosen = choose_highlights(task.instruction, spans, condition.detector["threshold"], settings.max_highlights)
    else:
        spans = load_spans(
            (task.gold if settings.highlights == GOLD else task.highlights.get(settings.highlights)) or []
        )
        chosen = choose_highlights(task.instruction, spans, cap=settings.max_highlights, merge=False)
    return chosen if settings.suggestions else [Span(span.start, span.end, (), span.probability) for span in chosen]
