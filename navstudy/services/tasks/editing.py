"""Changing task sets. A launched study's tasks stay as its participants saw them."""

from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import QuerySet

from navcore.errors import InputError
from navcore.formats.tasks import check_instruction
from navcore.verdicts import Verdict as CoreVerdict
from navstudy.kinds.follow.conditions import highlighted_by
from navstudy.models import Stimulus, Study, Task, TaskSet, Verdict
from navstudy.services.discarding import discard_study, discard_task_set
from navstudy.services.studies.lifecycle import thaw_drafts_using
from navstudy.services.tasks.sources import checked_source_name, store_verdicts
from navstudy.services.tasks.task_sets import checked_name


def launched_studies(task_set: TaskSet) -> QuerySet[Study]:
    return Study.objects.filter(id__in=task_set.uses.values("study")).exclude(status=Study.Status.DRAFT)


def unfreeze(task_set: TaskSet, tasks: Iterable[Task]) -> None:
    """Call it in a transaction, before these tasks are changed or deleted. Drafts forget what they made of them."""
    studies = Study.objects.filter(id__in=task_set.uses.values("study")).select_for_update(no_key=True).order_by("id")
    if any(study.status != Study.Status.DRAFT for study in studies):
        raise InputError("A launched study uses this set, so its tasks stay as they are. Make a copy to change them.")
    thaw_drafts_using(task_set)
    for earlier in Study.objects.filter(earlier_design_of__isnull=False):
        if Stimulus.objects.filter(condition__study=earlier, task__in=tasks).exists():
            discard_study(earlier)


@transaction.atomic
def rename(task_set: TaskSet, name: str) -> None:
    """Drafts take the new name. A launched study's design is frozen, so it goes on using the old one for this set."""
    name = checked_name(name)
    try:
        with transaction.atomic():
            TaskSet.objects.filter(id=task_set.id).update(name=name)
    except IntegrityError:
        raise InputError(f"Another of its owner's task sets is named {name}.") from None
    for use in task_set.uses.order_by("study_id"):
        draft = Study.objects.select_for_update(no_key=True).filter(id=use.study_id, status=Study.Status.DRAFT).first()
        if draft and name not in draft.task_sets:
            draft.stored_config = _renamed(draft.stored_config, use.name, name)
            use.name = name
            draft.save(update_fields=["stored_config"])
            use.save()


def _renamed(config: dict[str, Any], old: str, new: str) -> dict[str, Any]:
    keys = {key: new for key in ("tasks", "practice", "check_tasks") if config.get(key) == old}
    conditions = [each | {"tasks": new} if each.get("tasks") == old else each for each in config["conditions"]]
    return config | keys | {"conditions": conditions}


@transaction.atomic
def delete_task_set(task_set: TaskSet) -> None:
    unfreeze(task_set, task_set.tasks.all())
    discard_task_set(task_set)


@transaction.atomic
def delete_task(task: Task) -> None:
    unfreeze(task.task_set, [task])
    if not task.task_set.tasks.exclude(id=task.id).exists():
        raise InputError("That is the set's only task. Delete the set instead.")
    task.stimuli.all().delete()  # of discarded studies, which have yet to be swept
    task.delete()


@transaction.atomic
def edit_instruction(task: Task, instruction: str) -> list[str]:
    """Gold spans and imported highlights move with their words, and models must judge the task again.

    Returns the words of any gold span that is dropped because they were changed.
    """
    check_instruction(instruction)
    if instruction == task.instruction:
        return []
    unfreeze(task.task_set, [task])
    before, after = task.instruction, instruction
    blocks = SequenceMatcher(None, before, after, autojunk=len(before) > 2000).get_matching_blocks()

    def moved(spans: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
        return [
            span | {"start": span["start"] + b - a, "end": span["end"] + b - a}
            for span in spans
            for a, b, size in blocks
            if a <= span["start"] and span["end"] <= a + size
        ]

    dropped = [before[span["start"] : span["end"]] for span in task.gold or [] if not moved([span])]
    gold = None if task.gold is None else moved(task.gold)
    task.gold = None if dropped and not gold else gold  # with no span left, it would count as checked and correct
    if task.spans is not None:
        phrases = moved({"start": start, "end": end} for start, end in task.spans)
        task.spans = [[each["start"], each["end"]] for each in phrases] if len(phrases) == len(task.spans) else None
    task.highlights = {source: moved(spans) for source, spans in task.highlights.items()}
    task.instruction, task.listener_score = instruction, None
    task.save()
    task.verdicts.all().delete()
    return dropped


@transaction.atomic
def set_source(task_set: TaskSet, name: str, verdicts: Sequence[tuple[Task, CoreVerdict]]) -> None:
    """Add a source, or replace the one of this name. Launched studies keep the highlights that they froze."""
    name = checked_source_name(name, task_set)
    if store_verdicts(name, verdicts):
        thaw_drafts_using(task_set, highlighted_by(name))


@transaction.atomic
def remove_source(task_set: TaskSet, name: str) -> None:
    thaw_drafts_using(task_set, highlighted_by(name))
    Verdict.objects.filter(task__task_set=task_set, source=name).delete()
    for task in task_set.tasks.exclude(highlights={}).only("highlights"):
        if task.highlights.pop(name, None) is not None:
            task.save(update_fields=["highlights"])
