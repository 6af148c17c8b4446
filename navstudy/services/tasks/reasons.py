"""One-sentence reasons for the detector's highlights. None is shown until a researcher has approved it."""

from collections.abc import Mapping, Sequence

from django.db import transaction

from navcore.errors import InputError
from navcore.spans import Span
from navstudy.models import Job, Task, TaskSet
from navstudy.services import jobs
from navstudy.services.studies.lifecycle import thaw_drafts_using
from navstudy.services.tasks.task_sets import load_spans


@transaction.atomic
def start_explaining(task_set: TaskSet) -> None:
    if task_set.tasks.filter(detection__isnull=True).exists():
        raise InputError("Run the detector on this set first: reasons are worded from what it finds.")
    if not task_set.jobs.filter(kind=Job.Kind.EXPLAIN, status__in=jobs.PENDING).exists():
        jobs.enqueue(Job.Kind.EXPLAIN, task_set=task_set)


def flagged_spans(task: Task) -> list[Span]:
    assert task.detection
    return [span for span in load_spans(task.detection["spans"]) if span.probability >= task.detection["threshold"]]


def store_candidates(task: Task, spans: Sequence[Span], ranked: Sequence[Sequence[tuple[str, float]]]) -> None:
    """The best is proposed. A task with nothing to show has nothing to review."""
    entries = [
        {"start": span.start, "end": span.end, "chosen": candidates[0][0] if candidates else None}
        | {"candidates": [{"text": text, "pex": pex} for text, pex in candidates]}
        for span, candidates in zip(spans, ranked, strict=True)
    ]
    Task.objects.filter(id=task.id).update(reasons=entries, reasons_reviewed=not any(ranked))


@transaction.atomic
def approve(task_set: TaskSet, choices: Mapping[str, str]) -> None:
    """`choices` has, under `<task id>-<start>`, a candidate's text or nothing. A task counts as reviewed only if every
    one of its spans is answered, and only the candidates can be chosen, so a reason says no more than the detector."""
    ids = {int(name) for key in choices if (name := key.partition("-")[0]).isdecimal() and len(name) < 19}
    for task in task_set.tasks.select_for_update().filter(id__in=ids, reasons__isnull=False):
        for entry in task.reasons or []:
            offered = [candidate["text"] for candidate in entry["candidates"]]
            chosen = choices.get(f"{task.id}-{entry['start']}") if offered else ""
            if chosen not in ("", *offered):
                raise InputError(f"The reasons of {task.instr_id} have changed. Please review them again.")
            entry["chosen"] = chosen or None
        task.reasons_reviewed = True
        task.save(update_fields=["reasons", "reasons_reviewed"])
    thaw_drafts_using(task_set)
