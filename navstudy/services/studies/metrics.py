"""Uploaded metrics' scores for a study's instructions."""

from collections import defaultdict
from collections.abc import Sequence

from django.db import transaction

from navcore.errors import InputError, naming, some_of
from navcore.formats.scores import Scored
from navstudy.models import Metric, Study, Task
from navstudy.services.tasks.sources import with_verdicts

SYSTEM_TAGS = ("system", "speaker", "model")


def instructions_of(study: Study) -> list[tuple[str, Task]]:
    """Each with the system that wrote it: its tag `system`, `speaker` or `model`, or else its task set."""
    names = set(map(study.config.source, study.config.conditions))
    return [
        (next((task.tags[tag] for tag in SYSTEM_TAGS if tag in task.tags), _system(name, task)), task)
        for name, task_set in study.task_sets.items()
        if name in names
        for task in with_verdicts(task_set.tasks.all())
    ]


def _system(set_name: str, task: Task) -> str:
    return "human-written" if task.origin == Task.Origin.HUMAN else set_name


@transaction.atomic
def store_metrics(study: Study, records: Sequence[Scored]) -> str:
    """Metrics of the same names are replaced. Returns a report."""
    by_id = defaultdict(list)
    for system, task in instructions_of(study):
        by_id[task.instr_id].append((system, task))
    sets = {task_set.id: name for name, task_set in study.task_sets.items()}
    scores: dict[str, dict[str, float]] = defaultdict(dict)
    unknown = []
    for record in records:
        same_id = by_id.get(record.instr_id, [])
        wanted = record.system.strip().lower()
        named = [task for system, task in same_id if wanted in (system.lower(), sets[task.task_set_id].lower())]
        tasks = named or [task for _, task in same_id]
        with naming(f"{record.place} ({record.instr_id})"):
            if len({task.instruction for task in tasks}) > 1 or (wanted and not named and len(tasks) > 1):
                systems = " and ".join(system for system, _ in same_id)
                raise InputError(f"{systems} each have this id; say which in a column named system")
            for task in tasks:
                for name, score in record.scores.items():
                    if scores[name].setdefault(Metric.key_of(task), score) != score:
                        raise InputError(f"an earlier row gives this instruction another {name}")
        if not tasks:
            unknown.append(record.instr_id)
    if not scores:
        raise InputError(f"None of the file's ids is the study's, which has such as {some_of(list(by_id))}.")
    for name, found in scores.items():
        Metric.objects.update_or_create(study=study, name=name[:120], defaults={"scores": found, "model": {}})
    counts = ", ".join(f"{name} ({len(found):,})" for name, found in scores.items())
    return f"Scores stored: {counts}." + (f" Not in this study: {some_of(unknown)}." if unknown else "")
