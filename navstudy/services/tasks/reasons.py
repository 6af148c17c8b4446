"""One-sentence reasons for our detector's highlights. None is shown until a researcher has approved it."""

from collections.abc import Mapping, Sequence

from django.db import transaction
from django.db.models import QuerySet

from navcore.errors import InputError
from navcore.spans import Span
from navstudy.kinds.follow.conditions import aids, sets_where
from navstudy.models import Job, Study, Task, TaskSet, Verdict
from navstudy.services import jobs
from navstudy.services.studies.lifecycle import thaw_drafts_using
from navstudy.services.tasks.sources import DETECTOR, with_verdicts
from navstudy.services.tasks.task_sets import SCENE_CONTENT


@transaction.atomic
def start_explaining(task_set: TaskSet) -> None:
    if any(DETECTOR not in task.judged for task in with_verdicts(task_set.tasks.all(), current_only=True)):
        raise InputError("Run the detector on this set first: reasons are worded from what it finds.")
    if not task_set.jobs.filter(kind=Job.Kind.EXPLAIN, status__in=jobs.PENDING).exists():
        jobs.enqueue(Job.Kind.EXPLAIN, task_set=task_set, expected_seconds=30 + 3 * task_set.tasks.count())


def verdicts_of(task_set: TaskSet) -> QuerySet[Verdict]:
    return Verdict.objects.filter(task__task_set=task_set, source=DETECTOR).order_by("task_id")


def unworded(task_set: TaskSet) -> list[tuple[Task, list[Span]]]:
    """The spans that lack reasons, down to the lowest threshold at which a draft would show reasons for this set."""
    lowest = [
        condition.threshold
        for use in task_set.uses.filter(study__status=Study.Status.DRAFT).select_related("study")
        for condition in map(aids, use.study.config.conditions)
        if condition.reasons and condition.threshold is not None and use.study.config.source(condition) == use.name
    ]
    tasks = with_verdicts(task_set.tasks.select_related("scene").defer(*SCENE_CONTENT))
    judged = [(task, task.judged[DETECTOR]) for task in tasks if DETECTOR in task.judged]
    return [(task, spans) for task, found in judged if (spans := found.unexplained(min([found.threshold, *lowest])))]


@transaction.atomic
def store_candidates(task: Task, spans: Sequence[Span], ranked: Sequence[Sequence[tuple[str, float]]]) -> None:
    """The best is proposed, beside the reasons that the task has. A span with no candidate needs no review."""
    entries = [
        {"start": span.start, "end": span.end, "chosen": candidates[0][0] if candidates else None}
        | {"candidates": [{"text": text, "pex": pex} for text, pex in candidates]}
        for span, candidates in zip(spans, ranked, strict=True)
    ]
    if row := task.verdicts.select_for_update().filter(source=DETECTOR).first():
        row.reasons_reviewed = (row.reasons_reviewed or not row.reasons) and not any(ranked)
        row.reasons = sorted((row.reasons or []) + entries, key=lambda entry: entry["start"])
        row.save()


@transaction.atomic
def approve(task_set: TaskSet, choices: Mapping[str, str]) -> None:
    """`choices` has, under `<task id>-<start>`, a candidate's text or nothing. A task counts as reviewed only if every
    one of its spans is answered, and only the candidates can be chosen, so a reason says no more than the detector."""
    ids = {int(name) for key in choices if (name := key.partition("-")[0]).isdecimal() and len(name) < 19}
    for row in verdicts_of(task_set).select_for_update(of=["self"]).filter(task__in=ids, reasons__isnull=False):
        for entry in row.reasons or []:
            offered = [candidate["text"] for candidate in entry["candidates"]]
            chosen = choices.get(f"{row.task_id}-{entry['start']}") if offered else ""
            if chosen not in ("", *offered):
                raise InputError(f"The reasons of {row.task.instr_id} have changed. Please review them again.")
            entry["chosen"] = chosen or None
        row.reasons_reviewed = True
        row.save(update_fields=["reasons", "reasons_reviewed"])
    thaw_drafts_using(task_set, sets_where(lambda condition: condition.reasons))
