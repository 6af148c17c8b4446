"""The jobs that turn uploaded files into a scene."""

from collections.abc import Callable
from pathlib import Path

from django.conf import settings

from navcore.errors import InputError, some_of
from navcore.formats.labels import labels_as_json
from navcore.formats.photos import MAX_PHOTOS, photos_in
from navcore.formats.scenes import NoScenes, SceneFolder
from navcore.images import PanoramaSource
from navcore.placing.draft import Draft, Viewpoint
from navcore.placing.fitting import fit
from navcore.scenes import Labels
from navcore.tiles import cut_all, stored_source
from navstudy.backends import require_models
from navstudy.models import Job, Scene, SceneDraft
from navstudy.services.scenes import drafts, uploads
from navstudy.worker.models import EMBEDDINGS, reporter

Progress = Callable[[str, int, int], None]
MOST_NOTES = 100


def work_on_scene(job: Job) -> str:
    scene, step, progress = Scene.objects.get(id=job.arguments["scene"]), job.arguments["step"], reporter(job)
    if step == "upload" and not _take_in(scene, job, progress):
        return ""
    row = drafts.draft_of(scene)
    draft, remark = Draft(**row.content), ""
    if step == "fit":
        fit(draft)
    elif step == "rooms":
        _propose_rooms(draft, _sources(row), progress)
    else:
        from navcore.placing.matching import place

        bad = place(draft, _sources(row), progress)
        placed = sum(viewpoint.placed for viewpoint in draft.viewpoints)
        remark = f"{placed} of {len(draft.viewpoints)} photos are placed."
        remark += f" These could not be read: {some_of(list(bad))}." if bad else ""
    with drafts.changing(scene, job=job) as row:
        drafts.save(row, draft)
    return remark


def _sources(row: SceneDraft) -> dict[str, PanoramaSource]:
    return {name: stored_source(settings.PANORAMA_ROOT / folder, grid) for name, (folder, grid) in row.photos.items()}


def _take_in(scene: Scene, job: Job, progress: Progress) -> bool:
    """Cut the uploaded photos into tiles and add them to the draft. True if they came without their places."""
    folder, row = uploads.incoming(scene.id), drafts.draft_of(scene)
    if not folder.is_dir():  # an earlier attempt got this far
        return any(not viewpoint["placed"] for viewpoint in row.content["viewpoints"])
    progress("Unpacking", 0, 0)
    notes = uploads.unpack(folder)
    try:
        draft, sources, labels, loose = _read(folder, row, notes)
        photos, bad = dict(row.photos), set()
        shown = {photos[v.name][0]: v.name for v in draft.viewpoints if loose and v.name in photos}
        results = cut_all(list(sources.values()), settings.PANORAMA_ROOT)
        for done, (name, result) in enumerate(zip(sources, results, strict=True), 1):
            if isinstance(result, InputError):
                notes.append(f"Left out {result}")
                bad.add(name)
            elif loose and shown.setdefault(result[0], name) != name:
                notes.append(f"Left out {sources[name]}: it is the same photo as {shown[result[0]]}")
                bad.add(name)
            else:
                photos[name] = list(result)
            progress("Cutting photos into tiles", done, len(sources))
        if not loose and sources and bad == set(sources):
            raise InputError("None of the photos that it names can be used.")
    except InputError as error:
        raise InputError(_without(folder, " ".join([str(error), some_of(notes, 3, ". ")]))) from None
    if not loose and sources and (without := draft.index.keys() - sources.keys()):
        notes.append(f"Left out, since they have no photo: {some_of(sorted(without))}")
        bad |= without
    draft.remove(bad)
    with drafts.changing(scene, job=job) as row:
        row.photos, row.notes = photos, [_without(folder, note) for note in notes[:MOST_NOTES]]
        row.notes += [f"And {len(notes) - MOST_NOTES} more."] * (len(notes) > MOST_NOTES)
        row.scene.labels |= {name: labels_as_json(entry) for name, entry in labels.items()}
        row.scene.save(update_fields=["labels"])
        drafts.save(row, draft)
        uploads.discard(row)
    return loose and bad != set(sources)


def _read(folder: Path, row: SceneDraft, notes: list[str]) -> tuple[Draft, dict, dict[str, Labels], bool]:
    """The draft with the uploaded viewpoints, their photos and labels, and whether they are loose photos."""
    draft = Draft(**row.content)
    try:
        found = SceneFolder(folder)
    except NoScenes:
        sources = photos_in(folder, taken=row.photos)
        if len(sources) + len(draft.viewpoints) > MAX_PHOTOS:
            raise InputError(f"A scene can have {MAX_PHOTOS} uploaded photos.") from None
        if draft.viewpoints and not row.photos:
            raise InputError("This scene is a graph without photos. Upload them as a new scene.") from None
        draft.viewpoints += [Viewpoint(name=name) for name in sources]
        return draft, sources, {}, True
    if draft.viewpoints or len(found) > 1:
        raise InputError(
            f"A tour or a table makes a scene by itself. Upload each as a new scene: {some_of(list(found))}."
        )
    [name] = found
    if tour := found.tour(name):
        notes += tour.notes
        return tour.draft, tour.photos, {}, False
    notes += found[name].notes
    return Draft.of(found[name], {}), dict(found[name].panoramas), dict(found[name].labels), False


def _without(folder: Path, text: str) -> str:
    """Researchers know their files by the names that they gave them."""
    return text.replace(f"{folder}/", "").replace(str(folder), "The upload").strip()


def _propose_rooms(draft: Draft, photos: dict[str, PanoramaSource], progress: Progress) -> None:
    require_models("Proposing room names")
    from navmodels.grounding.pixels import PixelGrounder

    grounder = PixelGrounder(EMBEDDINGS)
    unnamed = [viewpoint for viewpoint in draft.viewpoints if not viewpoint.room and viewpoint.name in photos]
    for done, viewpoint in enumerate(unnamed):
        progress("Looking at the rooms", done, len(unnamed))
        viewpoint.proposed_room = grounder.room_name(photos[viewpoint.name].turned(viewpoint.turn))
