"""The page on which routes are drawn in a scene, and what its script asks of the server."""

import math
from typing import Annotated, Any, Literal

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_safe
from pydantic import Field, TypeAdapter

from navcore.errors import InputError
from navcore.placing.draft import Length, Name, Part
from navstudy.models import Scene, TaskSet
from navstudy.services.scenes import drafts, routes, store
from navstudy.services.tasks.editing import launched_studies
from navstudy.web.researcher.access import researcher
from navstudy.web.researcher.scenes import body, frame, scene_view


class Save(Part):
    do: Literal["save"]
    id: int | None
    path: Annotated[list[Name], Field(max_length=1000)]
    heading: float
    instruction: str


class Remove(Part):
    do: Literal["remove"]
    id: int


class Sample(Part):
    do: Literal["sample"]
    count: Annotated[int, Field(ge=1, le=500)]
    metres: tuple[Length, Length]


ACTION: TypeAdapter[Save | Remove | Sample] = TypeAdapter(Annotated[Save | Remove | Sample, Field(discriminator="do")])


@require_safe
@scene_view()
def page(request: HttpRequest, scene: Scene) -> HttpResponse:
    user, row, context = researcher(request), drafts.draft_of(scene), frame(request, scene)
    if scene.graph and scene.scale_known:
        sets = TaskSet.objects.filter(owner=user, id__in=scene.tasks.values("task_set")).order_by("-id")
        context["names"] = list(sets.values_list("name", flat=True))
        name = request.GET.get("set") or next(iter(context["names"]), f"{scene.name} routes")
        shown = row.content if row.applied else store.as_draft(scene).model_dump()
        context["data"] = {"draft": shown, "photos": scene.panoramas, "set": _set(scene, user, name)}
    return render(request, "researcher/scenes/routes.html", context | {"applied": row.applied})


@scene_view(changes=False, json=True)
def route_set(request: HttpRequest, scene: Scene) -> HttpResponse:
    """Whoever can see a scene can make routes in it, in a task set of their own."""
    user, name, remark = researcher(request), request.GET.get("set", ""), ""
    if request.method == "POST":
        if not scene.graph or not scene.scale_known:
            raise InputError("Place the photos and give the scene its scale first.")
        remark = _act(scene, user, name, ACTION.validate_json(body(request)))
    return JsonResponse(_set(scene, user, name) | {"remark": remark})


def _act(scene: Scene, user: User, name: str, action: Save | Remove | Sample) -> str:
    if isinstance(action, Sample):
        found = routes.sample(scene, user, name, action.count, action.metres)
        return f"Added {found} routes." + " The scene has no more of that length." * (found < action.count)
    task = routes.routes_in(scene, user, name).filter(id=action.id).first() if action.id else None
    if isinstance(action, Remove):
        if task:
            routes.remove(task)
        return "Removed the route."
    route = action.path, round(action.heading % math.tau, 4), action.instruction.strip()
    if task:
        same_view = abs(action.heading - task.heading) < 1e-9
        routes.change(task, (route[0], task.heading if same_view else route[1], route[2]))
    else:
        routes.add(scene, user, name, [route])
    return "Saved the route."


def _set(scene: Scene, user: User, name: str) -> dict[str, Any]:
    name = name.replace("\0", "").strip()
    task_set = TaskSet.objects.filter(owner=user, name=name).first()
    rows = routes.routes_in(scene, user, name).values("id", "instr_id", "path", "heading", "instruction")
    return {
        "name": name,
        "url": reverse("task-set", args=[task_set.id]) if task_set else None,
        "frozen": bool(task_set and launched_studies(task_set).exists()),
        "routes": list(rows),
    }
