"""Making and changing scenes in the editor."""

import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from typing import Literal

from django.conf import settings
from django.contrib.auth.models import User
from django.db import IntegrityError, transaction

from navcore.errors import InputError, some_of
from navcore.formats.labels import labels_from_json
from navcore.placing.draft import Draft
from navstudy.models import Job, Scene, SceneDraft, Study, TaskSet
from navstudy.services import jobs
from navstudy.services.scenes import store
from navstudy.services.scenes.access import is_frozen
from navstudy.services.studies.lifecycle import thaw_drafts_using

Step = Literal["upload", "place", "fit", "rooms"]
SECONDS_A_PHOTO: Mapping[Step, float] = {"upload": 4, "place": 2, "fit": 0.01, "rooms": 2}
UPLOADS = settings.HOME / "uploads"
FROZEN = "A launched study uses this scene, so it stays as its participants see it. Edit a copy."


class Conflict(InputError):
    """The draft is no longer the one that the change was made to."""


def create(name: str, owner: User, height: float) -> Scene:
    with transaction.atomic():
        scene = _named(name, owner=owner, graph={}, scale_known=False)
        SceneDraft.objects.create(scene=scene, content=Draft(height=height).model_dump())
    return scene


@transaction.atomic
def copy(scene: Scene, name: str, owner: User) -> Scene:
    fields = {field: getattr(scene, field) for field in ("graph", "panoramas", "labels", "scale_known")}
    made, row = _named(name, owner=owner, **fields), draft_of(scene)
    SceneDraft.objects.create(scene=made, content=row.content, photos=row.photos)
    with changing(made) as row:
        save(row, Draft(**row.content))
    return made


def _named(name: str, **fields: object) -> Scene:
    """A name is also a folder's. One that is taken gets a number."""
    stem = re.sub(r"[^\w.-]+", "-", name.strip()).strip("-.")[:80]
    if not stem:
        raise InputError("Give the scene a name.")
    for number in count(1):
        try:
            with transaction.atomic():
                return Scene.objects.create(name=f"{stem}-{number}" if number > 1 else stem, **fields)
        except IntegrityError:
            continue
    raise AssertionError


@transaction.atomic
def delete(scene: Scene) -> None:
    """With its photos, unless another scene has them too."""
    if scene.tasks.exists():
        raise InputError("Task sets have routes in this scene. Delete them first.")
    row = draft_of(scene)
    folders = _folders(row.photos, scene.panoramas, row.content)
    if row.job:
        jobs.cancel(row.job)
    uploads = UPLOADS / str(scene.id)
    scene.delete()
    for panoramas in Scene.objects.values_list("panoramas", flat=True).iterator():
        folders -= _folders(panoramas, {}, {})
    for photos, content in SceneDraft.objects.values_list("photos", "content").iterator():
        folders -= _folders(photos, {}, content)

    def remove_files() -> None:
        for path in [uploads, *(settings.PANORAMA_ROOT / folder for folder in folders)]:
            shutil.rmtree(path, ignore_errors=True)

    transaction.on_commit(remove_files)


def _folders(photos: dict, panoramas: dict, content: dict) -> set[str]:
    tiles = {folder for folder, _ in [*photos.values(), *panoramas.values()]}
    return tiles | {plan["image"] for plan in content.get("plans", [])}


def draft_of(scene: Scene) -> SceneDraft:
    """For a scene that came as files and has not been edited, one that is not stored."""
    row = SceneDraft.objects.select_related("job").filter(scene=scene).first()
    return row or SceneDraft(scene=scene, content=store.as_draft(scene).model_dump(), photos=scene.panoramas)


@contextmanager
def changing(scene: Scene, version: int | None = None, job: Job | None = None) -> Iterator[SceneDraft]:
    """The draft, locked. While a job works on it, only that job may change it."""
    with transaction.atomic():
        scene = Scene.objects.select_for_update(no_key=True).get(id=scene.id)
        row = draft_of(scene)
        row.scene = scene
        if job:
            jobs.report(job)
        elif is_frozen(scene):
            raise InputError(FROZEN)
        elif row.job and row.job.pending:
            raise Conflict("The worker is busy with this scene.")
        if version not in (None, row.version):
            raise Conflict("This scene has been changed in another window.")
        yield row
        row.save()


def save(row: SceneDraft, draft: Draft) -> None:
    """Call it within `changing`."""
    if row.photos and (unknown := [v.name for v in draft.viewpoints if v.name not in row.photos]):
        raise InputError(f"The scene has no photo named {some_of(unknown)}.")
    row.content, row.version = draft.model_dump(), row.version + 1
    fields = _fields(row, draft)
    row.applied = all(getattr(row.scene, name) == value for name, value in fields.items())
    if not row.applied and not row.scene.tasks.exists():
        store.update(row.scene, fields)
        row.applied = True


def apply(row: SceneDraft) -> None:
    """Make the scene follow its draft, although tasks depend on it. Their routes must still be walkable."""
    scene, draft = row.scene, Draft(**row.content)
    sets = TaskSet.objects.filter(id__in=scene.tasks.values("task_set"))
    list(Study.objects.select_for_update(no_key=True).filter(task_set_uses__task_set__in=sets).order_by("id"))
    if is_frozen(scene):  # now that no study can be launched meanwhile
        raise InputError(FROZEN)
    new = draft.scene(scene.name, {}, {})
    for name, instr_id, path in scene.tasks.values_list("task_set__name", "instr_id", "path").iterator():
        try:
            new.walk(path)
        except InputError as error:
            raise InputError(f"Route {instr_id} of the task set {name} would break: {error}.") from None
    for task_set in sets:
        thaw_drafts_using(task_set)
    store.update(scene, _fields(row, draft))
    row.applied = True


def start(row: SceneDraft, step: Step, owner: User) -> None:
    """Call it within `changing`."""
    photos = len(row.photos) + row.uploaded / 4e6 * (step == "upload")
    arguments = {"scene": row.scene_id, "step": step}
    row.job = jobs.enqueue(
        Job.Kind.SCENE, owner=owner, arguments=arguments, expected_seconds=1 + SECONDS_A_PHOTO[step] * photos
    )


def _fields(row: SceneDraft, draft: Draft) -> dict:
    """The scene's fields, as the draft has them."""
    placed = [viewpoint for viewpoint in draft.viewpoints if viewpoint.placed]
    if not placed:
        return {"graph": {}, "panoramas": {}, "scale_known": False}
    labels = {name: labels_from_json(entry) for name, entry in row.scene.labels.items()}
    tiles = {viewpoint.name: row.photos[viewpoint.name] for viewpoint in placed if row.photos}
    fields = store.fields_of(draft.scene(row.scene.name, {}, labels), tiles, {v.name: v.turn for v in placed})
    # The labels of a viewpoint that is removed are kept, so that undoing brings them back.
    absent = row.scene.labels.keys() - {viewpoint.name for viewpoint in placed}
    return fields | {"labels": fields["labels"] | {name: row.scene.labels[name] for name in absent}}
