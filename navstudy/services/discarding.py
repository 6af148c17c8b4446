"""Deleting large things without holding up participants.

A study or task set is hidden at once, by a new name, and its rows are then swept away in many short transactions.
Imports are hidden in the same way until they are whole.
"""

import math
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial

from django.conf import settings
from django.db import DatabaseError, transaction
from django.db.models import Q
from django.utils import timezone
from filelock import FileLock, Timeout

from navstudy.models import Condition, Participant, Stimulus, Study, Task, TaskSet
from navstudy.models.tasks import DISCARDED, IMPORTING
from navstudy.services.writing import DELETIONS_A_TURN, PEOPLE_A_TURN, delete_in_turns

LONGEST_IMPORT = timedelta(hours=1)
SECONDS_IN_A_REQUEST = 0.5  # the worker sweeps the rest


def hidden_name(reason: str) -> str:
    return reason + secrets.token_hex(8)


@transaction.atomic
def discard_study(study: Study) -> None:
    for earlier in Study.objects.filter(earlier_design_of=study):
        discard_study(earlier)
    hidden = {"status": Study.Status.CLOSED, "owner": None, "launched_at": None, "earlier_design_of": None}
    Study.objects.filter(id=study.id).update(slug=hidden_name(DISCARDED), **hidden)
    study.jobs.all().delete()
    study.task_set_uses.all().delete()
    transaction.on_commit(partial(sweep, SECONDS_IN_A_REQUEST), robust=True)


@transaction.atomic
def discard_task_set(task_set: TaskSet) -> None:
    """Only discarded studies may have stimuli of its tasks. It is swept whole, since its tasks tie up their scenes."""
    TaskSet._base_manager.filter(id=task_set.id).update(name=hidden_name(DISCARDED))
    task_set.jobs.all().delete()
    task_set.uses.all().delete()
    transaction.on_commit(sweep, robust=True)


@contextmanager
def discarded_on_failure() -> Iterator[list[Study | TaskSet]]:
    """Gives a list for what an import makes. What a killed import leaves is swept after an hour."""
    made: list[Study | TaskSet] = []
    try:
        yield made
    except BaseException:
        with suppress(DatabaseError):
            with transaction.atomic():
                for row in made:
                    discard_study(row) if isinstance(row, Study) else discard_task_set(row)
            if not transaction.get_connection().in_atomic_block:
                sweep()
        raise


def sweep(seconds: float = math.inf) -> None:
    """Delete what was discarded, for about this long at most."""
    until, stale = time.monotonic() + seconds, Q(created_at__lt=timezone.now() - LONGEST_IMPORT)
    (settings.HOME / "locks").mkdir(exist_ok=True)
    with suppress(Timeout), FileLock(settings.HOME / "locks/sweeping", timeout=seconds if seconds < math.inf else -1):
        # Sets are listed first, so that every study that was discarded with one of them is listed too.
        sets = list(TaskSet._base_manager.filter(Q(name__startswith=DISCARDED) | Q(stale, name__startswith=IMPORTING)))
        studies = list(Study.objects.filter(Q(slug__startswith=DISCARDED) | Q(stale, slug__startswith=IMPORTING)))
        for rows, at_once in (
            (Participant.objects.filter(study__in=studies), PEOPLE_A_TURN),
            (Stimulus.objects.filter(condition__study__in=studies), DELETIONS_A_TURN),
            (Condition.objects.filter(study__in=studies), 1),
            (Study.objects.filter(id__in=[study.id for study in studies]), 1),
            (Task.objects.filter(task_set__in=sets), DELETIONS_A_TURN),
            (TaskSet._base_manager.filter(id__in=[task_set.id for task_set in sets]), 1),
        ):
            if not delete_in_turns(rows, at_once, until):
                return
