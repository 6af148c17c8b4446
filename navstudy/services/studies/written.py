"""From the instructions that people wrote to a study in which others follow them."""

from collections import Counter
from collections.abc import Mapping

from django.contrib.auth.models import User
from django.db import transaction

from navcore import tasks as core
from navcore.errors import InputError
from navstudy.kinds.write.writings import writings_of
from navstudy.models import Acceptance, Decision, Study, Task, TaskSet
from navstudy.services.export import Selection
from navstudy.services.studies import lifecycle
from navstudy.services.studies.study_file import parse_config
from navstudy.services.tasks.access import usable_task_sets
from navstudy.services.tasks.task_sets import core_task, import_version

ROUTES_EACH = 6


@transaction.atomic
def review(study: Study, verdicts: Mapping[int, bool], user: User) -> None:
    """`verdicts` says whether each is accepted, by its trial's id."""
    trials = Selection(lifecycle.locked(study)).counted().filter(id__in=verdicts)
    rows = [Acceptance(trial_id=pk, accepted=verdicts[pk]) for pk in trials.values_list("id", flat=True)]
    Acceptance.objects.bulk_create(rows, update_conflicts=True, update_fields=["accepted"], unique_fields=["trial"])
    if rows:
        accepted = sum(row.accepted for row in rows)
        action = f"Accepted {accepted} instructions and rejected {len(rows) - accepted}"
        Decision.objects.create(study=study, user=user, action=action)


@transaction.atomic
def accepted_tasks(study: Study, user: User) -> TaskSet:
    """The tasks do not name their writers, so a task set can be published."""
    numbers: Counter[str] = Counter()
    tasks = {}
    for writing in writings_of(Selection(study).counted()):
        key = (writing.trial.stimulus.task.route, writing.instruction)
        if writing.accepted and key not in tasks:
            route = core_task(writing.trial.stimulus.task)
            name = route.path_id[:240]
            place = (route.path_id, route.scan, route.path, route.heading)
            tasks[key] = core.Task(
                f"{name}_{numbers[name]}", *place, writing.instruction, study.config.language, origin=Task.Origin.HUMAN
            )
            numbers[name] += 1
    if not tasks:
        raise InputError("No instruction has been accepted yet.")
    return import_version(list(tasks.values()), f"{study.slug} instructions", user)


@transaction.atomic
def following_study(study: Study, user: User) -> Study:
    """A draft on the accepted instructions. Asking again, with the same ones accepted, gives the same study."""
    study = lifecycle.locked(study)
    task_set, config = accepted_tasks(study, user), study.config
    stem = f"{study.slug[:36]}-followed"
    for made in lifecycle.studies_for(user).filter(slug__startswith=stem, earlier_design_of=None):
        if made.task_sets.get(made.config.tasks) == task_set:
            return made
    taken = set(Study.objects.filter(slug__startswith=stem).values_list("slug", flat=True))
    slugs = (f"{stem}-{number}" if number > 1 else stem for number in range(1, len(taken) + 2))
    practice = Task.objects.filter(task_set=study.task_sets.get(config.practice or ""))
    values = {
        "slug": next(slug for slug in slugs if slug not in taken),
        "title": config.title,
        "tasks": next(name for name, usable in usable_task_sets(user, study).items() if usable == task_set),
        "language": config.language,
        "routes_per_participant": min(ROUTES_EACH, len({task.route for task in task_set.tasks.all()})),
        "practice": None if practice.filter(instruction="").exists() else config.practice,
        "conditions": [{"name": "human", "goal_check": False}],
        "recruitment": {"platform": config.recruitment.platform, "currency": config.recruitment.currency},
    }
    return lifecycle.create_study(parse_config(values), user, cloned_from=study)
