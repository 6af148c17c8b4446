"""The gold labels that researchers give to tasks."""

import re
from itertools import pairwise
from typing import Any

from django.db import transaction

from navcore.errors import InputError
from navcore.formats.gold import read_spans
from navstudy.models import Task
from navstudy.services.studies.lifecycle import thaw_drafts_using
from navstudy.services.tasks.task_sets import dump_spans


@transaction.atomic
def save_gold(task: Task, entries: Any) -> None:
    """`entries` are as `gold_spans` in a task file. Launched studies keep the labels that they froze."""
    _, gold = read_spans({"gold_spans": entries}, task.instruction)
    spans = sorted(gold or (), key=lambda span: span.start)
    if gold is None or any(a.overlaps(b) for a, b in pairwise(spans)):
        raise InputError("Gold spans may not overlap.")
    for span in spans:
        if not span.suggestions or not all(re.fullmatch(r"[^\x00-\x1f]{0,500}", words) for words in span.suggestions):
            raise InputError(f"“{span.text(task.instruction)}” needs a correction of one line, or to be deleted.")
    Task.objects.filter(id=task.id).update(gold=dump_spans(spans))
    thaw_drafts_using(task.task_set)
