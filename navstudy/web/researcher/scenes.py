"""Scenes: listing, starting, copying, downloading and deleting them."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db.models import F
from django.http import HttpRequest, HttpResponse, JsonResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST, require_safe
from pydantic import ValidationError

from navcore.errors import InputError
from navcore.scenes import CAMERA_HEIGHT
from navstudy.models import Scene
from navstudy.services.scenes import drafts
from navstudy.services.scenes.access import can_change, is_frozen, scenes_for
from navstudy.services.scenes.download import scene_archive
from navstudy.web.researcher.access import View, back, researcher

MAX_BODY = 30 * 1024**2


def scene_view(*, changes: bool = True, json: bool = False) -> Callable[[View], View]:
    """Gives the view the scene in place of its key. If it `changes` the scene, only the owner may POST.

    An action that is refused goes back with the reason, or gives it as `json`.
    """

    def decorate(view: View) -> View:
        @wraps(view)
        def wrapper(request: HttpRequest, pk: int, **arguments: Any) -> HttpResponseBase:
            scene = get_object_or_404(scenes_for(researcher(request)), id=pk)
            if request.method == "POST" and changes and not can_change(researcher(request), scene):
                raise PermissionDenied
            try:
                return view(request, scene, **arguments)
            except ValidationError as error:
                [first, *_] = error.errors()
                return JsonResponse({"error": f"{'.'.join(map(str, first['loc']))}: {first['msg']}"}, status=400)
            except InputError as error:
                if json:
                    return JsonResponse({"error": str(error)}, status=409 if type(error) is drafts.Conflict else 400)
                messages.error(request, str(error))
                return back(request, "scene", pk)

        return wrapper

    return decorate


def body(request: HttpRequest, most: int = MAX_BODY) -> bytes:
    if len(content := request.read(most + 1)) > most:
        raise InputError(f"That is larger than the limit of {most >> 20} MB.")
    return content


def frame(request: HttpRequest, scene: Scene) -> dict[str, Any]:
    """What the heading and tabs of a scene's pages need."""
    return {"scene": scene, "can_change": can_change(researcher(request), scene), "frozen": is_frozen(scene)}


class NewScene(forms.Form):
    name = forms.CharField(label="Name of the building", max_length=80)
    height = forms.FloatField(
        label="Lens above the floor, in metres", initial=CAMERA_HEIGHT, min_value=0.1, max_value=4
    )


def scene_list(request: HttpRequest) -> HttpResponse:
    user, form = researcher(request), NewScene(request.POST or None)
    if form.is_valid():
        try:
            return redirect("scene", drafts.create(owner=user, **form.cleaned_data).id)
        except InputError as error:
            form.add_error("name", str(error))
    rows = scenes_for(user).select_related("owner").defer("labels").order_by(F("owner").asc(nulls_last=True), "-id")
    page = Paginator(rows, 24).get_page(request.GET.get("page"))
    cards = [
        {
            "scene": scene,
            "viewpoints": len(scene.graph.get("viewpoints", ())),
            "picture": next((folder for folder, _ in scene.panoramas.values()), None),
            "frozen": is_frozen(scene),
        }
        for scene in page
    ]
    return render(request, "researcher/scenes/list.html", {"form": form, "page": page, "cards": cards})


@require_POST
@scene_view(changes=False)
def copy(request: HttpRequest, scene: Scene) -> HttpResponse:
    made = drafts.copy(scene, f"{scene.name[:70]}-copy", researcher(request))
    messages.success(request, f"This is your own copy of {scene.name}. Its routes stay with the original.")
    return redirect("scene", made.id)


@require_POST
@scene_view()
def delete(request: HttpRequest, scene: Scene) -> HttpResponse:
    drafts.delete(scene)
    messages.success(request, f"Deleted {scene.name}.")
    return redirect("scenes")


@require_safe
@scene_view()
def download(request: HttpRequest, scene: Scene) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, f"{scene.name}.zip")}
    return StreamingHttpResponse(scene_archive(scene), content_type="application/zip", headers=headers)
