"""A task set's sources side by side."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from navcore.spans import segments
from navstudy.analysis.sources import MEASURES, Scores, compare, disagreements, judged
from navstudy.models import Task, TaskSet
from navstudy.services.tasks import sources
from navstudy.web.researcher.tasks import frame, task_set_view

SIDE = 300
MOST_SOURCES = 6  # one for each colour


@task_set_view()
def comparison(request: HttpRequest, task_set: TaskSet) -> HttpResponse:
    every = sources.source_names([task_set])
    names = [name for name in every if name in request.GET.getlist("source")] or every
    names = sorted(names, key=lambda name: name != request.GET.get("reference"))[:MOST_SOURCES]
    tasks = sources.with_verdicts(task_set.tasks.all())
    found = compare(tasks, names)
    page = Paginator(disagreements(tasks, names), 20).get_page(request.GET.get("page"))
    context = {
        "every": every,
        "names": names,
        "most": MOST_SOURCES,
        "labelled": sum(task.gold is not None for task in tasks),
        "comparison": found,
        "measures": MEASURES.values(),
        "curves": [_curve(scores) for scores in found.sources] if found else [],
        "ticks": [(step / 4, SIDE * step // 4, SIDE * (4 - step) // 4) for step in range(5)],
        "page": page,
        "rows": [(task, _readings(task, names)) for task in page],
    }
    return render(request, "researcher/comparison.html", frame(request, task_set) | context)


def _curve(scores: Scores) -> dict[str, Any]:
    """In steps, whose area is the average precision, with a dot at the source's own threshold."""
    steps = "".join(f"V{SIDE * (1 - precision):.1f}H{SIDE * recall:.1f}" for recall, precision in scores.curve)
    precision, recall = scores.measures[:2]
    return {
        "name": scores.name,
        "path": f"M0 {SIDE * (1 - scores.curve[0][1]):.1f}{steps}" if steps else "",
        "dot": (f"{SIDE * recall['mean']:.1f}", f"{SIDE * (1 - precision['mean']):.1f}")
        if precision and recall
        else (),
    }


def _readings(task: Task, names: list[str]) -> list[tuple[str, list[tuple[str, int | None]]]]:
    marked = {"Gold": task.gold_spans()} if task.gold is not None else {}
    for name in names:
        if verdict := judged(task, name):
            marked[name] = verdict.highlights(task.instruction, cap=len(verdict.spans), merge=False)
    return [(name, list(segments(task.instruction, spans))) for name, spans in marked.items()]
