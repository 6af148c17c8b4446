"""Task sets in the database."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import OuterRef, Q, QuerySet, Subquery

from navcore import tasks as core
from navcore.errors import InputError
from navcore.spans import Span
from navstudy.models import Task, TaskSet
from navstudy.services.scenes.store import StoredScenes


def task_sets_for(user: User | None) -> QuerySet[TaskSet]:
    """No user means a command, which can use every set."""
    if user is None or user.is_superuser:
        return TaskSet.objects.all()
    return TaskSet.objects.filter(Q(owner=user) | Q(owner=None))


def task_problems(tasks: Iterable[core.Task]) -> list[str]:
    """Why any of these cannot be shown to people or scored, one line a task."""
    scenes, problems = StoredScenes(), []
    for task in tasks:
        try:
            if task.scan not in scenes:
                raise InputError(f"scene {task.scan} has not been imported; run import_scenes first")
            core.check_route(task, scenes)
            if not task.instruction.strip():
                raise InputError("the instruction is empty")
        except InputError as error:
            problems.append(f"task {task.instr_id}: {error}")
    return problems


@transaction.atomic
def import_tasks(tasks: Sequence[core.Task], name: str, owner: User | None = None) -> TaskSet:
    """Store all of the tasks or none. Importing the same tasks under the same name again changes nothing."""
    name = name.strip()
    if not 0 < len(name) <= 100 or not name.isprintable():
        raise InputError("a task set's name is 1 to 100 printable characters")
    if problems := task_problems(tasks):
        raise InputError(problems[0] + (f" (and {len(problems) - 1:,} more tasks)" if len(problems) > 1 else ""))
    task_set, created = TaskSet.objects.get_or_create(name=name, defaults={"owner": owner})
    if created:
        scenes = StoredScenes()
        Task.objects.bulk_create((_row(task, task_set, scenes.id_of(task.scan)) for task in tasks), batch_size=2000)
    elif task_set not in task_sets_for(owner) or core_tasks(task_set.tasks.all()) != list(tasks):
        raise InputError(f"a different task set is already named {name}; choose another name")
    return task_set


@transaction.atomic
def copy_task_set(task_set: TaskSet, name: str, owner: User) -> TaskSet:
    """With its labels and all that models have said of it."""
    if TaskSet.objects.filter(name=name.strip()).exists():
        raise InputError(f"a task set is already named {name}; choose another name")
    copy = import_tasks(core_tasks(task_set.tasks.all()), name, owner)
    original = task_set.tasks.filter(instr_id=OuterRef("instr_id"))
    carried = ("detection", "reasons", "reasons_reviewed", "origin", "listener_score")
    copy.tasks.update(**{field: Subquery(original.values(field)) for field in carried})
    return copy


def core_tasks(rows: QuerySet[Task]) -> list[core.Task]:
    return [core_task(row) for row in rows.select_related("scene").defer(*SCENE_CONTENT)]


SCENE_CONTENT = ("scene__graph", "scene__panoramas", "scene__labels")


def core_task(row: Task) -> core.Task:
    return core.Task(
        instr_id=row.instr_id,
        path_id=row.path_id,
        scan=row.scene.name,
        path=tuple(row.path),
        heading=row.heading,
        instruction=row.instruction,
        language=row.language,
        spans=None if row.spans is None else tuple((start, end) for start, end in row.spans),
        gold=None if row.gold is None else load_spans(row.gold),
        highlights={source: load_spans(spans) for source, spans in row.highlights.items()},
    )


def load_spans(stored: Iterable[dict[str, Any]]) -> tuple[Span, ...]:
    return tuple(map(Span.from_json, stored))


def dump_spans(spans: Iterable[Span]) -> list[dict[str, Any]]:
    return [span.to_json() for span in spans]


def _row(task: core.Task, task_set: TaskSet, scene_id: int) -> Task:
    return Task(
        task_set=task_set,
        instr_id=task.instr_id,
        path_id=task.path_id,
        scene_id=scene_id,
        path=task.path,
        heading=task.heading,
        instruction=task.instruction,
        language=task.language,
        spans=task.spans,
        gold=None if task.gold is None else dump_spans(task.gold),
        highlights={source: dump_spans(spans) for source, spans in task.highlights.items()},
    )
