"""Asking a worker to run someone's model: a detector on a task set, or a listener on what people followed."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from navcore import tasks as core
from navcore.errors import InputError
from navmodels import running
from navmodels.protocols import Role
from navstudy.models import Job, Study, Task, TaskSet
from navstudy.services import catalogue, jobs
from navstudy.services.export import Selection
from navstudy.services.scenes.store import StoredScenes
from navstudy.services.tasks.generation import renamed
from navstudy.services.tasks.sources import checked_source_name
from navstudy.services.tasks.task_sets import SCENE_CONTENT, core_task

RUNS: dict[Role, Callable[..., Any]] = {"detector": running.detect, "listener": running.mean_ndtw}


@dataclass(frozen=True)
class Run:
    model: str  # a choice, as in services.catalogue
    name: str  # of the source or the metric that it gives
    prompt: str = ""


def role_for(subject: TaskSet | Study) -> Role:
    return "detector" if isinstance(subject, TaskSet) else "listener"


def followed_tasks(study: Study) -> QuerySet[Task]:
    return Task.objects.filter(id__in=Selection(study).counted().values("stimulus__task"))


def rows_and_tasks(subject: TaskSet | Study) -> tuple[list[Task], Sequence[core.Task]]:
    found = subject.tasks.all() if isinstance(subject, TaskSet) else followed_tasks(subject)
    rows = list(found.select_related("scene").defer(*SCENE_CONTENT))
    return rows, [renamed(core_task(row), str(row.id)) for row in rows]


def calls_for(subject: TaskSet | Study, run: Run) -> str:
    """In words; empty for a model that runs here."""
    if (row := catalogue.chosen_endpoint(run.model)) is None:
        return ""
    role, tasks, scenes = role_for(subject), rows_and_tasks(subject)[1], StoredScenes(with_panoramas=True)
    return catalogue.count_calls(row, role, run.prompt, lambda model: RUNS[role](model, tasks, scenes))


@transaction.atomic
def start_run(subject: TaskSet | Study, run: Run, user: User) -> None:
    if isinstance(subject, TaskSet):
        checked_source_name(run.name, subject)
    type(subject).objects.select_for_update(no_key=True).get(id=subject.id)
    earlier = subject.jobs.filter(kind=Job.Kind.RUN_MODEL, arguments__name=run.name)
    if earlier.filter(status__in=jobs.PENDING).exists():
        raise InputError(f"{run.name} is already running.")
    subject.jobs.filter(kind=Job.Kind.RUN_MODEL).exclude(status__in=jobs.PENDING).delete()
    size = (subject.tasks.all() if isinstance(subject, TaskSet) else followed_tasks(subject)).count()
    field = {"task_set" if isinstance(subject, TaskSet) else "study": subject}
    jobs.enqueue(Job.Kind.RUN_MODEL, owner=user, arguments=asdict(run), expected_seconds=20 + 3 * size, **field)
