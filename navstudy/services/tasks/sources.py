"""A task set's named sources of spans: our detector, other models, uploaded files and imported highlights."""

import hashlib
from collections.abc import Iterable
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from navcore import verdicts as core
from navcore.errors import InputError
from navcore.formats.tasks import KEYWORDS
from navstudy.models import Task, TaskSet, Verdict
from navstudy.models.tasks import DETECTOR

BATCH = 500
JUDGED_BY = ("instruction", "heading", "path")
FINGERPRINT = "fingerprint"  # the key, in a verdict's `model`, that tells which installed detector gave it


def with_verdicts(tasks: QuerySet[Task], *, current_only: bool = False) -> list[Task]:
    """The tasks with `judged` filled. `current_only` leaves out what an earlier detector said."""
    rows = {task.id: task for task in tasks}
    for task in rows.values():
        task.judged = {}
    current = detector_fingerprint() if current_only else None
    for row in Verdict.objects.filter(task__in=tasks.values("id")):
        earlier = current_only and row.source == DETECTOR and row.model.get(FINGERPRINT) != current
        if row.task_id in rows and not earlier:
            rows[row.task_id].judged[row.source] = row.core
    return list(rows.values())


def source_names(task_sets: Iterable[TaskSet]) -> list[str]:
    """Ours first, if it has run."""
    tasks = Task.objects.filter(task_set__in=list(task_sets))
    names = {name for found in tasks.exclude(highlights={}).values_list("highlights", flat=True) for name in found}
    names.update(Verdict.objects.filter(task__in=tasks).order_by().values_list("source", flat=True).distinct())
    return sorted(names, key=lambda name: (name != DETECTOR, name.lower()))


def checked_source_name(name: str, task_set: TaskSet) -> str:
    """For a source that is to be added, or replaced."""
    name = name.strip()
    if not 0 < len(name) <= 100 or not name.isprintable():
        raise InputError("A source's name is 1 to 100 printable characters.")
    if name.lower() in KEYWORDS:
        raise InputError(f"“{name}” already means something in a study's design. Choose another name.")
    if any(name in found for found in task_set.tasks.exclude(highlights={}).values_list("highlights", flat=True)):
        raise InputError(f"The set's imported highlights are named {name}. Choose another name.")
    return name


@transaction.atomic
def store_verdicts(source: str, verdicts: Iterable[tuple[Task, core.Verdict]]) -> bool:
    """Says whether any differs from the one before. Reasons were worded from the spans, so they stay if those do.

    Each task is as it was when it was judged. One that has since been edited or deleted is passed over.
    """
    changed, pairs = False, sorted(verdicts, key=lambda entry: entry[0].id)
    for first in range(0, len(pairs), BATCH):
        batch = pairs[first : first + BATCH]
        tasks = Task.objects.filter(id__in=[task.id for task, _ in batch])
        current = {pk: rest for pk, *rest in tasks.select_for_update(no_key=True).values_list("id", *JUDGED_BY)}
        before = {row.task_id: row for row in Verdict.objects.filter(task__in=current, source=source)}
        rows = [
            Verdict.of(task.id, source, verdict)
            for task, verdict in batch
            if current.get(task.id) == [getattr(task, name) for name in JUDGED_BY]
        ]
        for row in rows:
            earlier = before.get(row.task_id)
            if earlier and all(getattr(earlier, key) == getattr(row, key) for key in ("version", "threshold", "spans")):
                row.reasons, row.reasons_reviewed = earlier.reasons, earlier.reasons_reviewed
            else:
                changed = True
        Verdict.objects.filter(task__in=[row.task_id for row in rows], source=source).delete()
        Verdict.objects.bulk_create(rows)
    return changed


def detector_fingerprint() -> str:
    """Changes with the release and with the weights. Unlike the detector's version, it is had without torch."""
    ours = [settings.PACKAGE.parent / package / "weights" for package in ("detector", "navmodels")]
    folders = filter(None, [*ours, settings.DETECTOR_MODEL])
    files = sorted(file for folder in folders for file in Path(folder).glob("*.safetensors"))
    return _digest(tuple((file, file.stat().st_mtime_ns) for file in files))


@lru_cache(maxsize=4)
def _digest(files: tuple[tuple[Path, int], ...]) -> str:
    digest = hashlib.sha256(version("navstudy").encode())
    for file, _ in files:
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


def outdate_other_detectors() -> None:
    """A worker calls this as it starts, since a command or the web process may not know which detector it has."""
    rows = Verdict.objects.filter(source=DETECTOR, model__has_key=FINGERPRINT)
    rows.exclude(model__fingerprint=detector_fingerprint()).update(model={})
