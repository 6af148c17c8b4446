"""Task sets in the database."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import Any

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.db.models import QuerySet

from navcore import tasks as core
from navcore.errors import InputError, some_of
from navcore.spans import Span
from navstudy.models import Task, TaskSet, Verdict
from navstudy.models.tasks import IMPORTING
from navstudy.services.discarding import discarded_on_failure, hidden_name
from navstudy.services.scenes.store import StoredScenes
from navstudy.services.tasks.sources import with_verdicts
from navstudy.services.writing import insert_in_turns

SCENE_CONTENT = ("scene__graph", "scene__panoramas", "scene__labels")
AS_THEY_ARE = ("instr_id", "path_id", "heading", "instruction", "language", "tags", "object_id", "origin")


def task_problems(tasks: Iterable[core.Task], user: User | None = None) -> list[str]:
    """Why any of these cannot be shown to people or scored in the user's scenes, one line a task."""
    scenes, problems = StoredScenes(user), []
    for task in tasks:
        try:
            if task.scan not in scenes:
                raise InputError(f"scene {task.scan} has not been imported; run import_scenes or add it under Scenes")
            core.check_route(task, scenes)
        except InputError as error:
            problems.append(f"task {task.instr_id}: {error}")
    return problems


def checked_name(name: str) -> str:
    name = name.strip()
    if not 0 < len(name) <= 100 or not name.isprintable():
        raise InputError("a task set's name is 1 to 100 printable characters")
    return name


def is_taken(name: str, owner: User | None) -> bool:
    return TaskSet.objects.filter(name=name.strip(), owner=owner).exists()


def import_tasks(tasks: Sequence[core.Task], name: str, owner: User | None = None) -> TaskSet:
    """Store all of the tasks or none. Importing the same tasks under the same name again changes nothing."""
    name = checked_name(name)
    if problems := task_problems(tasks, owner):
        raise InputError(problems[0] + (f" (and {len(problems) - 1:,} more tasks)" if len(problems) > 1 else ""))
    if not is_taken(name, owner):
        with suppress(NameTaken):  # in the meantime, as by the same file sent twice
            return _store(tasks, name, owner)
    task_set = TaskSet.objects.get(name=name, owner=owner)
    if not _same(whole_tasks(task_set), tasks):
        raise InputError(f"a different task set is already named {name}; choose another name")
    return task_set


class NameTaken(Exception):
    pass


def _store(tasks: Sequence[core.Task], name: str, owner: User | None) -> TaskSet:
    """A large set takes many short transactions, so it is hidden until the last one gives it its name."""
    with discarded_on_failure() as made:
        made.append(task_set := TaskSet.objects.create(name=hidden_name(IMPORTING), owner=owner))
        add_tasks(task_set, tasks)
        task_set.name = name
        try:
            with transaction.atomic():
                task_set.save()
        except IntegrityError:
            raise NameTaken from None
    return task_set


def import_version(tasks: Sequence[core.Task], name: str, owner: User) -> TaskSet:
    """For tasks that are made again and again: the owner's set that holds just these, or else a new, numbered one."""
    sets = {row.name: row for row in TaskSet.objects.filter(owner=owner, name__startswith=name)}
    names = (f"{name} {number}" if number > 1 else name for number in count(1))
    usable = (each for each in names if each not in sets or _same(whole_tasks(sets[each]), tasks))
    return import_tasks(tasks, next(usable), owner)


def add_tasks(task_set: TaskSet, tasks: Sequence[core.Task]) -> None:
    """The caller has checked their routes, and that their ids are new to the set."""
    scenes = StoredScenes()
    insert_in_turns(Task, (_row(task, task_set, scenes.id_of(task.scan)) for task in tasks))
    if judged := [task for task in tasks if task.verdicts]:
        ids = dict(task_set.tasks.values_list("instr_id", "id"))
        insert_in_turns(Verdict, (Verdict.of(ids[t.instr_id], *named) for t in judged for named in t.verdicts.items()))


def import_report(tasks: Sequence[core.Task], name: str, *, repeated: bool) -> str:
    """What an import did, with all that the researcher might not expect of the file."""
    if repeated:
        return f"Nothing changed: {name} already holds these tasks."
    lines = [f"Imported {len(tasks):,} task{'s' * (len(tasks) != 1)} as {name}."]
    if labelled := sum(task.gold is not None for task in tasks):
        lines.append(f"With gold labels: {labelled:,}.")
    listed = {
        "Sources of highlights": sorted({source for task in tasks for source in (*task.highlights, *task.verdicts)}),
        "Kept as tags": sorted({tag for task in tasks for tag in task.tags}),
        "Without an instruction, for people or a speaker to describe": [
            task.instr_id for task in tasks if not task.instruction.strip()
        ],
        "Practice or check tasks of their study": [
            task.instr_id for task in tasks if task.tags.get("role") in ("practice", "check")
        ],
    }
    lines += [f"{what}: {some_of(names)}." for what, names in listed.items() if names]
    if any(task.object_id for task in tasks):
        lines.append("Studies score these by the success radius, not by REVERIE's rule that the object is visible.")
    return " ".join(lines)


def copy_task_set(task_set: TaskSet, name: str, owner: User) -> TaskSet:
    """With its labels and all that models have said of it."""
    if is_taken(checked_name(name), owner):
        raise InputError(f"you already have a task set named {name}; choose another name")
    return import_tasks(whole_tasks(task_set), name, owner)


def whole_tasks(task_set: TaskSet) -> list[core.Task]:
    """With their verdicts."""
    rows = with_verdicts(task_set.tasks.select_related("scene").defer(*SCENE_CONTENT))
    return [replace(core_task(row), verdicts=row.judged) for row in rows]


def core_tasks(rows: QuerySet[Task]) -> list[core.Task]:
    return [core_task(row) for row in rows.select_related("scene").defer(*SCENE_CONTENT)]


def core_task(row: Task) -> core.Task:
    return core.Task(
        **{name: getattr(row, name) for name in AS_THEY_ARE},
        scan=row.scene.name,
        path=tuple(row.path),
        spans=None if row.spans is None else tuple((start, end) for start, end in row.spans),
        gold=None if row.gold is None else load_spans(row.gold),
        highlights={source: load_spans(spans) for source, spans in row.highlights.items()},
        listener_score=row.listener_score,
    )


def load_spans(stored: Iterable[dict[str, Any]]) -> tuple[Span, ...]:
    return tuple(map(Span.from_json, stored))


def dump_spans(spans: Iterable[Span]) -> list[dict[str, Any]]:
    return [span.to_json() for span in spans]


def _row(task: core.Task, task_set: TaskSet, scene_id: int) -> Task:
    return Task(
        **{name: getattr(task, name) for name in AS_THEY_ARE},
        task_set=task_set,
        scene_id=scene_id,
        path=task.path,
        spans=task.spans,
        gold=None if task.gold is None else dump_spans(task.gold),
        highlights={source: dump_spans(spans) for source, spans in task.highlights.items()},
        listener_score=task.listener_score,
    )


def _same(stored: Sequence[core.Task], given: Sequence[core.Task]) -> bool:
    """Verdicts that models have added since make no difference."""
    return len(stored) == len(given) and all(
        replace(old, verdicts={name: old.verdicts.get(name) for name in new.verdicts}) == new  # type: ignore[misc]
        for old, new in zip(stored, given, strict=True)
    )
