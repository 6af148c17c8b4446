"""How much each condition highlights, and how much of that is right: to be known before anyone is paid."""

from collections.abc import Sequence
from dataclasses import dataclass

from navcore.spans import Span
from navstudy.kinds.follow.conditions import aids
from navstudy.kinds.follow.stimuli import highlights_of, waits_for_detector
from navstudy.models import Study, Task
from navstudy.services.studies.preflight import study_tasks
from navstudy.services.tasks.task_sets import load_spans


@dataclass(frozen=True)
class Coverage:
    tasks: int
    highlighted: int  # tasks with at least one highlight
    labelled: int  # tasks with gold labels
    shown: int  # highlights on those
    right: int  # of them, the ones that overlap a gold span

    @classmethod
    def of(cls, tasks: Sequence[Task], highlights: Sequence[Sequence[Span]]) -> Coverage:
        pairs = [
            (load_spans(task.gold), own) for task, own in zip(tasks, highlights, strict=True) if task.gold is not None
        ]
        hits = [any(map(span.overlaps, gold)) for gold, own in pairs for span in own]
        return cls(len(tasks), sum(map(bool, highlights)), len(pairs), len(hits), sum(hits))

    @property
    def precision(self) -> float | None:
        return self.right / self.shown if self.shown else None


def coverage_by_condition(study: Study) -> dict[str, Coverage | None]:
    """For the conditions with highlights; None while one waits for the detector."""
    config, found = study.config, {}
    marked = [condition for condition in map(aids, config.conditions) if condition.highlighted]
    sets = study_tasks(study) if marked else {}
    for condition in marked:
        tasks = sets[config.source(condition)]
        waits = waits_for_detector(condition, tasks)
        found[condition.name] = None if waits else Coverage.of(tasks, [highlights_of(t, condition) for t in tasks])
    return found
