"""An instruction beside its route and views, where a source's spans become gold labels and the text is corrected."""

from collections.abc import Sequence
from typing import Any

import orjson
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from navcore.errors import InputError, some_of
from navcore.formats.records import parse_json
from navcore.spans import Span
from navcore.verdicts import Verdict
from navstudy.models import Task, TaskSet
from navstudy.services.scenes.store import load_scene, viewer_scene
from navstudy.services.tasks import editing
from navstudy.services.tasks.access import can_change
from navstudy.services.tasks.gold import parse_gold, save_gold
from navstudy.web.researcher.conflicts import Conflict, base_token, check_unchanged
from navstudy.web.researcher.floor_map import floor_map
from navstudy.web.researcher.tasks import frame, task_set_view


@task_set_view()
def review(request: HttpRequest, task_set: TaskSet, task_id: int) -> HttpResponse:
    task = get_object_or_404(task_set.tasks, id=task_id)
    following = task_set.tasks.filter(id__gt=task.id).first()
    mine, conflict = None, None
    if request.method == "POST":
        try:
            with transaction.atomic():
                task = get_object_or_404(task_set.tasks.select_for_update(no_key=True), id=task_id)
                if request.POST.get("text", _text_token(task)) != _text_token(task):
                    raise InputError("Someone changed the instruction meanwhile. Please label it as it is now.")
                entries = parse_json(request.POST.get("gold", ""))
                mine = parse_gold(task, entries)
                check_unchanged(request, _in_words(task, mine), _in_words(task, _stored(task)))
                save_gold(task, entries)
        except Conflict as found:
            conflict, mine = found, mine if found.changes[0].contested else None
        except InputError as error:
            messages.error(request, f"Nothing was saved. {error}")
        else:
            messages.success(request, f"Saved the gold labels of {task.instr_id}.")
            return redirect("review", task_set.id, following.id) if following else redirect("task-set", task_set.id)
    names = [*task.judged, *task.highlights]
    source = request.GET["source"] if request.GET.get("source") in names else next(iter(names), "")
    verdict = task.verdict(source) or Verdict()
    gold = mine if mine is not None else _stored(task)
    if gold is None:
        flagged = verdict.highlights(task.instruction, cap=len(verdict.spans), merge=False)
        gold = [Span(span.start, span.end, span.suggestions[:1]) for span in flagged]
    entries = [{"start": span.start, "end": span.end, "corrections": span.suggestions} for span in gold]
    context: dict[str, Any] = _route(task) | {
        "place": task_set.tasks.filter(id__lte=task.id).count(),
        "previous": task_set.tasks.filter(id__lt=task.id).last(),
        "following": following,
        "names": names,
        "source": source,
        "verdict": verdict,
        "gold": orjson.dumps(entries).decode(),
        "text": _text_token(task),
        "base": base_token(_in_words(task, _stored(task))),
        "conflict": conflict,
    }
    context["data"]["spans"] = [span.to_json() for span in verdict.spans]
    return render(request, "researcher/review.html", frame(request, task_set) | context)


@task_set_view(can_change)
def edit(request: HttpRequest, task_set: TaskSet, task_id: int) -> HttpResponse:
    task = get_object_or_404(task_set.tasks, id=task_id)
    typed, conflict = request.POST.get("instruction", task.instruction).replace("\r\n", "\n"), None
    if request.method == "POST" and "delete" in request.POST:
        editing.delete_task(task)
        messages.success(request, f"Deleted {task.instr_id}.")
        return redirect("task-set", task_set.id)
    if request.method == "POST":
        try:
            with transaction.atomic():
                task = get_object_or_404(task_set.tasks.select_for_update(no_key=True), id=task_id)
                check_unchanged(request, {"instruction": typed}, {"instruction": task.instruction})
                dropped = editing.edit_instruction(task, typed)
        except Conflict as found:
            conflict, typed = found, found.merged["instruction"]
        except InputError as error:
            messages.error(request, f"Nothing was saved. {error}")
        else:
            lost = some_of([f"“{words}”" for words in dropped])
            messages.success(request, "Saved." + (f" The gold label of {lost} went with its words." if dropped else ""))
            return redirect("review", task_set.id, task.id)
    context = {"typed": typed, "base": base_token({"instruction": task.instruction}), "conflict": conflict}
    return render(request, "researcher/edit_task.html", frame(request, task_set) | _route(task) | context)


def _route(task: Task) -> dict[str, Any]:
    scene = load_scene(task.scene_id, task.scene.revision)
    data = {
        "instruction": task.instruction,
        "scene": viewer_scene(task.scene_id),
        "route": scene.walk(task.path),
        "heading": task.heading,
        "places": [label.room if (label := scene.labels.get(at)) else None for at in scene.viewpoints],
    }
    return {"task": task, "map": floor_map(scene, task.path), "data": data}


def _stored(task: Task) -> list[Span] | None:
    return None if task.gold is None else task.gold_spans()


def _text_token(task: Task) -> str:
    """Offsets mean something only in the text that they were chosen in."""
    return base_token({"instruction": task.instruction}).rpartition(":")[2]


def _in_words(task: Task, gold: Sequence[Span] | None) -> dict[str, str]:
    """Labels as a conflict shows them."""
    lines = [
        f"“{span.text(task.instruction)}” at {span.start}: {' | '.join(s or '(delete)' for s in span.suggestions)}"
        for span in gold or []
    ]
    return {"gold labels": "(none yet)" if gold is None else "\n".join(lines) or "The instruction is correct."}
