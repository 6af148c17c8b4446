"""The highlights, suggestions and reasons that a condition shows with each instruction."""

from collections.abc import Iterator

from navcore.errors import some_of
from navcore.highlights import choose_highlights
from navcore.spans import Span
from navstudy.kinds.base import Material
from navstudy.kinds.follow.conditions import NO_HIGHLIGHTS, FollowCondition
from navstudy.models import Condition, Stimulus, Task
from navstudy.models.tasks import DETECTOR, GOLD


def freeze(condition: Condition, settings: FollowCondition, material: Material) -> list[Stimulus] | None:
    """Practice and check tasks are shown plain."""
    tasks = material.sources[condition.number]
    if waits_for_detector(settings, tasks):
        return None
    if verdicts := [task.judged[settings.highlights] for task in tasks if settings.highlights in task.judged]:
        condition.detector = {
            "source": settings.highlights,
            "version": verdicts[0].version,
            "threshold": verdicts[0].threshold if settings.threshold is None else settings.threshold,
            "evidence": sorted({verdict.evidence for verdict in verdicts if verdict.evidence}),
            "model": verdicts[0].model,
        }
    return [
        _stimulus(task, settings, condition)
        if role == Stimulus.Role.ROUTE
        else Stimulus(condition=condition, task=task, role=role)
        for role, task in material.by_role(condition)
    ]


def waits_for_detector(settings: FollowCondition, tasks: list[Task]) -> bool:
    """Our detector runs when a study needs it. Any other source must be on the set already."""
    return settings.highlights == DETECTOR and any(DETECTOR not in task.judged for task in tasks)


def highlights_of(task: Task, settings: FollowCondition) -> list[Span]:
    if settings.highlights == GOLD:
        return choose_highlights(task.instruction, task.gold_spans(), cap=settings.max_highlights, merge=False)
    verdict = task.verdict(settings.highlights)
    return verdict.highlights(task.instruction, settings.threshold, settings.max_highlights) if verdict else []


def _stimulus(task: Task, settings: FollowCondition, condition: Condition) -> Stimulus:
    highlights = highlights_of(task, settings)
    return Stimulus(
        condition=condition,
        task=task,
        role=Stimulus.Role.ROUTE,
        highlights=[span.to_json() | ({} if settings.suggestions else {"suggestions": []}) for span in highlights],
        reasons=[task.judged[DETECTOR].reason(span, settings.threshold) for span in highlights if settings.reasons],
        gold=task.gold,
    )


def highlight_problems(condition: FollowCondition, tasks: list[Task]) -> Iterator[str]:
    source, name = condition.highlights, f"condition {condition.name}"
    if source == NO_HIGHLIGHTS:
        return
    if source == GOLD and (unlabelled := [task for task in tasks if task.gold is None]):
        yield f"{name} shows gold labels, but task {unlabelled[0].instr_id} has none"
        return
    if source != GOLD:
        yield from _source_problems(condition, tasks)
    if condition.reasons and (unread := sum(not _has_reasons(task, condition) for task in tasks)):
        yield f"{name} shows reasons, but those of {unread} tasks await review under Tasks"
    for task in tasks:
        for span in highlights_of(task, condition):
            words = span.text(task.instruction)
            if not words.strip():
                yield f"{name} would highlight only blank space in task {task.instr_id}"
                return
            if condition.suggestions and not span.suggestions and source != DETECTOR:
                yield f"{name} shows suggestions, but “{words}” in task {task.instr_id} has none"
                return


def _source_problems(condition: FollowCondition, tasks: list[Task]) -> Iterator[str]:
    """A task that a source has not judged would be shown without highlights, as if it had been found correct."""
    source = condition.highlights
    offered = sorted({name for task in tasks for name in (*task.highlights, *task.judged)} - {DETECTOR})
    verdicts = {task.instr_id: task.judged[source] for task in tasks if source in task.judged}
    if source not in (DETECTOR, *offered):
        known = ", ".join([NO_HIGHLIGHTS, DETECTOR, GOLD, *offered])
        yield f"condition {condition.name} takes highlights from {source}; its tasks offer {known}"
    elif failed := {name: verdict.error for name, verdict in verdicts.items() if verdict.error}:
        yield (
            f"{'the detector' if source == DETECTOR else source} could not judge {some_of(list(failed))} "
            f"({next(iter(failed.values()))}); under Tasks, run it again, or edit or delete these in a set of yours"
        )
    elif source != DETECTOR and 0 < len(verdicts) < len(tasks):
        absent = [task.instr_id for task in tasks if task.instr_id not in verdicts]
        yield f"{source} has not judged {some_of(absent)}; run it again under Tasks"
    elif len({verdict.version for verdict in verdicts.values()}) > 1:
        yield f"the verdicts of {source} come from different versions of it; run it again under Tasks"


def _has_reasons(task: Task, condition: FollowCondition) -> bool:
    verdict = task.judged.get(DETECTOR)
    if verdict is None or verdict.unexplained(condition.threshold):
        return False
    return verdict.reasons_reviewed or not verdict.reasons
