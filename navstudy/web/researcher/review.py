"""An instruction beside its route and views, where the detector's spans become gold labels."""

from typing import Any

import orjson
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from navcore.errors import InputError
from navstudy.models import Task
from navstudy.services.scenes.store import load_scene, viewer_scene
from navstudy.services.tasks.gold import save_gold
from navstudy.web.researcher.floor_map import floor_map
from navstudy.web.researcher.tasks import can_edit, task_set_of


def review(request: HttpRequest, pk: int, task_id: int) -> HttpResponse:
    task_set = task_set_of(request, pk)
    task = get_object_or_404(task_set.tasks.select_related("scene"), id=task_id)
    following = task_set.tasks.filter(id__gt=task.id).first()
    if request.method == "POST":
        if not can_edit(request, task_set):
            raise PermissionDenied
        try:
            save_gold(task, orjson.loads(request.POST.get("gold", "")))
        except (InputError, orjson.JSONDecodeError) as error:
            messages.error(request, f"Nothing was saved. {error}")
        else:
            messages.success(request, f"Saved the gold labels of {task.instr_id}.")
            return redirect("review", pk, following.id) if following else redirect("task-set", pk)
    scene = load_scene(task.scene_id, task.scene.revision)
    context = {
        "task_set": task_set,
        "task": task,
        "place": task_set.tasks.filter(id__lte=task.id).count(),
        "previous": task_set.tasks.filter(id__lt=task.id).last(),
        "following": following,
        "editable": can_edit(request, task_set),
        "map": floor_map(scene, task.path),
        "data": {
            "instruction": task.instruction,
            "scene": viewer_scene(task.scene_id),
            "route": scene.walk(task.path),
            "heading": task.heading,
            "places": [label.room if (label := scene.labels.get(at)) else None for at in scene.viewpoints],
            "spans": _candidates(task),
        },
    }
    return render(request, "researcher/review.html", context)


def _candidates(task: Task) -> list[dict[str, Any]]:
    """Gold spans if there are any labels, and the detector's. Only a task without labels starts from its verdicts."""
    gold = [span | {"wrong": True, "probability": None, "chosen": span["suggestions"]} for span in task.gold or []]
    detected = [
        span
        | {
            "wrong": task.gold is None and span["probability"] >= task.detection["threshold"],
            "chosen": span["suggestions"][:1],
        }
        for span in (task.detection["spans"] if task.detection else [])
        if task.detection and not any(span["start"] < other["end"] and other["start"] < span["end"] for other in gold)
    ]
    return sorted(gold + detected, key=lambda span: span["start"])
