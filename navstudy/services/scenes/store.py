"""Scenes in the database, and their panoramas on disk."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from django.conf import settings
from django.db import transaction

from navcore import scenes as core
from navcore.errors import InputError, some_of
from navcore.formats.labels import labels_as_json, labels_from_json
from navcore.tiles import cut_all, stored_source
from navstudy.models import Scene, Stimulus, Verdict

Progress = Callable[[int, int], None]


def import_scenes(scenes: Sequence[core.Scene], progress: Progress = lambda done, total: None) -> list[Scene]:
    """Store all of the scenes or none. Tiles that were cut before an interruption are kept and not cut again."""
    for scene in scenes:
        _check(scene, Scene.objects.filter(name=scene.name).first())
    sources = [source for scene in scenes for source in scene.panoramas.values()]
    tiles, bad = [], []
    for done, result in enumerate(cut_all(sources, settings.PANORAMA_ROOT), 1):
        if isinstance(result, InputError):
            bad.append(str(result))
        else:
            tiles.append(list(result))
        progress(done, len(sources))
    if bad:
        raise InputError(some_of(list(dict.fromkeys(bad)), separator="\n"))
    stored = iter(tiles)
    with transaction.atomic():
        return [_store(scene, {viewpoint: next(stored) for viewpoint in scene.panoramas}) for scene in scenes]


@lru_cache(maxsize=128)
def load_scene(scene_id: int, revision: int) -> core.Scene:
    """The graph and labels, without panoramas. `revision` only keys the cache."""
    row = Scene.objects.get(id=scene_id)
    return core.Scene(
        name=row.name,
        viewpoints=tuple(row.graph["viewpoints"]),
        positions=np.array(row.graph["positions"], dtype=float),
        heights=tuple(row.graph["heights"]),
        links=tuple(map(tuple, row.graph["links"])),
        labels={name: labels_from_json(entry) for name, entry in row.labels.items()},
    )


def viewer_scene(scene_id: int) -> list[dict[str, Any]]:
    """The whole graph, so that walking goes on offline and no viewpoint stands out. Viewpoints go by index alone,
    since a public dataset would give the route from their ids. A viewpoint without a panorama has no folder."""
    scene = Scene.objects.defer("labels").get(id=scene_id)
    columns = (scene.graph[key] for key in ("viewpoints", "positions", "heights", "links"))
    return [
        {"position": [round(metres, 3) for metres in position], "height": round(height, 2), "links": links}
        | dict(zip(("folder", "grid"), scene.panoramas.get(viewpoint, ("", 0)), strict=True))
        for viewpoint, position, height, links in zip(*columns, strict=True)
    ]


class StoredScenes(Mapping[str, core.Scene]):
    """The imported scenes by name, each read when it is first wanted."""

    def __init__(self, *, with_panoramas: bool = False) -> None:
        self._rows = {name: (pk, rev) for name, pk, rev in Scene.objects.values_list("name", "id", "revision")}
        self._with_panoramas = with_panoramas
        self._scenes: dict[str, core.Scene] = {}

    def id_of(self, name: str) -> int:
        return self._rows[name][0]

    def __getitem__(self, name: str) -> core.Scene:
        if name not in self._scenes:
            scene = load_scene(*self._rows[name])
            if self._with_panoramas:
                stored = Scene.objects.values_list("panoramas", flat=True).get(name=name)
                sources = {at: stored_source(settings.PANORAMA_ROOT / key, grid) for at, (key, grid) in stored.items()}
                scene = replace(scene, panoramas=sources)
            self._scenes[name] = scene
        return self._scenes[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)


def _graph(scene: core.Scene) -> dict[str, Any]:
    return {
        "viewpoints": list(scene.viewpoints),
        "positions": scene.positions.tolist(),
        "heights": list(scene.heights),
        "links": [list(near) for near in scene.links],
    }


def _check(scene: core.Scene, row: Scene | None) -> None:
    missing = [viewpoint for viewpoint in scene.viewpoints if viewpoint not in scene.panoramas]
    if scene.panoramas and missing:
        raise InputError(
            f"scene {scene.name}: {len(missing)} of its {len(scene.viewpoints)} viewpoints lack a whole panorama, "
            f"such as {missing[0]}"
        )
    if row and row.graph != _graph(scene) and row.tasks.exists():
        raise InputError(
            f"scene {scene.name}: its graph differs from the imported one, which tasks are scored on; "
            "import it under another name"
        )


def _store(scene: core.Scene, panoramas: dict[str, list[Any]]) -> Scene:
    """Importing a graph again without its images or labels keeps the ones that it has."""
    graph = _graph(scene)
    labels = {name: labels_as_json(entry) for name, entry in scene.labels.items()}
    row, created = Scene.objects.select_for_update().get_or_create(
        name=scene.name, defaults={"graph": graph, "panoramas": panoramas, "labels": labels}
    )
    _check(scene, row)
    if row.graph == graph:
        panoramas, labels = panoramas or row.panoramas, labels or row.labels
    if created or (row.graph, row.panoramas, row.labels) == (graph, panoramas, labels):
        return row
    launched = Stimulus.objects.filter(task__scene=row, condition__study__launched_at__isnull=False)
    shown, new = ({at: folder for at, (folder, _) in stored.items()} for stored in (row.panoramas, panoramas))
    if shown and shown != new and launched.exists():
        raise InputError(
            f"scene {scene.name}: its panoramas differ from the ones that a launched study shows; "
            "import it under another name"
        )
    row.graph, row.panoramas, row.labels, row.revision = graph, panoramas, labels, row.revision + 1
    row.save()
    Verdict.objects.filter(task__scene=row, source="detector").delete()  # new evidence
    return row
