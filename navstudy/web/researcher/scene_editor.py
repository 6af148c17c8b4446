"""The scene editor's page, and what its script (static/src/scenes/) asks of the server."""

from dataclasses import asdict
from typing import Annotated, Any, Literal

from django.conf import settings
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST, require_safe
from pydantic import BaseModel, Field

from navcore.errors import InputError
from navcore.placing import fitting
from navcore.placing.doubts import doubts
from navcore.placing.draft import Draft, Length, Mark, Name, Part
from navstudy.models import Scene, SceneDraft
from navstudy.services import jobs
from navstudy.services.scenes import drafts, store, uploads
from navstudy.web.researcher.access import researcher
from navstudy.web.researcher.scenes import body, frame, scene_view


class Join(Part):
    do: Literal["join"]
    marks: tuple[Mark, Mark]


class Measure(Part):
    do: Literal["measure"]
    ends: tuple[Name, Name]
    metres: Length


class Simple(Part):
    do: Literal["upload", "place", "fit", "rooms", "apply", "revert", "discard", "dismiss", "cancel"]


class Change(Part):
    version: int | None  # of the draft that it was made to; None overwrites whatever is there
    draft: Draft | None = None
    action: Annotated[Join | Measure | Simple, Field(discriminator="do")] | None = None


class Piece(BaseModel):
    name: Annotated[str, Field(max_length=500)]
    size: int
    stamp: str
    offset: int


@require_safe
@scene_view()
def editor(request: HttpRequest, scene: Scene) -> HttpResponse:
    context = frame(request, scene)
    editable = context["can_change"] and not context["frozen"]
    data = _state(drafts.draft_of(scene)) | {"editable": editable, "accepts": uploads.SUFFIXES}
    return render(request, "researcher/scenes/editor.html", context | {"editable": editable, "data": data})


@scene_view(json=True)
def draft(request: HttpRequest, scene: Scene) -> HttpResponse:
    """Save the draft, and then act on it. The answer has the draft only if the browser's own is out of date."""
    if request.method != "POST":
        row = drafts.draft_of(scene)
        return JsonResponse(_state(row, whole=request.GET.get("version") != str(row.version)))
    change = Change.model_validate_json(body(request))
    if change.action and change.action.do == "cancel":
        if job := drafts.draft_of(scene).job:
            jobs.cancel(job, researcher(request))
        return JsonResponse(_state(drafts.draft_of(scene)))
    with drafts.changing(scene, change.version) as row:
        if change.draft:
            drafts.save(row, change.draft)
        if change.action:
            _act(request, row, change.action)
    return JsonResponse(_state(row, whole=change.action is not None))


def _act(request: HttpRequest, row: SceneDraft, action: Join | Measure | Simple) -> None:
    content, row.job = Draft(**row.content), None
    if isinstance(action, Join):
        fitting.join(content, *action.marks)
        drafts.save(row, content)
    elif isinstance(action, Measure):
        scaled = fitting.measure(content, *action.ends, action.metres)
        drafts.save(row, content)
        if not scaled:
            drafts.start(row, "fit", researcher(request))
    elif action.do == "apply":
        drafts.apply(row)
    elif action.do == "revert":
        drafts.save(row, store.as_draft(row.scene).model_copy(update={"plans": content.plans}))
    elif action.do == "discard":
        uploads.discard(row)
    elif action.do == "dismiss":
        row.notes = []
    elif action.do != "cancel":
        if action.do == "upload" and not uploads.incoming(row.scene_id).is_dir():
            raise InputError("No file has arrived whole yet.")
        drafts.start(row, action.do, researcher(request))


def _state(row: SceneDraft, whole: bool = True) -> dict[str, Any]:
    job = row.job and {
        key: getattr(row.job, key) for key in ("id", "pending", "status", "stage", "done", "total", "error")
    }
    busy = bool(row.job and row.job.pending)
    return {
        "version": row.version,
        "doubts": None if busy and not whole else [asdict(doubt) for doubt in doubts(Draft(**row.content))],
        "applied": row.applied,
        "notes": row.notes,
        "waiting": row.uploaded > 0,
        "job": job,
    } | ({"draft": row.content, "photos": row.photos} if whole else {})


@require_POST
@scene_view(json=True)
def upload(request: HttpRequest, scene: Scene) -> HttpResponse:
    piece = Piece.model_validate(request.GET.dict())
    received = uploads.receive(scene, **piece.model_dump(), piece=body(request, uploads.PIECE_BYTES))
    return JsonResponse({"received": received})


@require_POST
@scene_view(json=True)
def add_plan(request: HttpRequest, scene: Scene) -> HttpResponse:
    return JsonResponse({"image": uploads.store_plan(body(request, uploads.PIECE_BYTES))})


@require_safe
@scene_view()
def plan(request: HttpRequest, scene: Scene, folder: str) -> FileResponse:
    try:
        file = (settings.PANORAMA_ROOT / folder[:20] / "plan.jpg").open("rb")
    except OSError:
        raise Http404 from None
    return FileResponse(file, content_type="image/jpeg", headers={"Cache-Control": "private, max-age=604800"})
