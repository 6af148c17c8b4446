"""The gold labels that researchers give to tasks."""

import re
from typing import Any

from django.db import transaction

from navcore.errors import InputError
from navcore.formats.gold import read_spans
from navcore.spans import Span
from navstudy.kinds import kind_of
from navstudy.models import Task
from navstudy.services.studies.lifecycle import thaw_drafts_using
from navstudy.services.tasks.task_sets import dump_spans


def parse_gold(task: Task, entries: Any) -> list[Span]:
    """`entries` are as `gold_spans` in a task file."""
    _, gold = read_spans({"gold_spans": entries}, task.instruction)
    if gold is None:
        raise InputError("No labels were sent.")
    return sorted(gold, key=lambda span: span.start)


@transaction.atomic
def save_gold(task: Task, entries: Any) -> None:
    """Launched studies keep the labels that they froze."""
    spans = parse_gold(task, entries)
    for span in spans:
        if not span.suggestions or not all(re.fullmatch(r"[^\x00-\x1f]{0,500}", words) for words in span.suggestions):
            raise InputError(f"“{span.text(task.instruction)}” needs a correction of one line, or to be deleted.")
    if task.gold is None or spans != task.gold_spans():
        Task.objects.filter(id=task.id).update(gold=dump_spans(spans))
        thaw_drafts_using(task.task_set, lambda config: kind_of(config).labelled_sets(config))
