"""Scenes in the database, and their panoramas on disk."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q

from navcore import scenes as core
from navcore.errors import InputError, some_of
from navcore.formats.labels import labels_as_json, labels_from_json
from navcore.placing.draft import Draft
from navcore.tiles import cut_all, stored_source
from navstudy.models import Scene, SceneDraft, Verdict
from navstudy.services.scenes.access import is_frozen, scenes_for

Progress = Callable[[int, int], None]
HAS_GRAPH = Q(graph__has_key="viewpoints")


def import_scenes(scenes: Sequence[core.Scene], progress: Progress = lambda done, total: None) -> list[Scene]:
    """Store all of the scenes or none. Tiles that were cut before an interruption are kept and not cut again."""
    turns: dict[str, dict[str, float]] = {}
    for scene in scenes:
        row = Scene.objects.filter(name=scene.name).first()
        _check(scene, row)
        # The editor turns tiles and does not cut them again. Undoing its turns finds those tiles for the same photos.
        turns[scene.name] = _turns(row.graph) if row else {}
    sources = [p.turned(-turns[scene.name].get(at, 0)) for scene in scenes for at, p in scene.panoramas.items()]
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
        return [_store(scene, {at: next(stored) for at in scene.panoramas}, turns[scene.name]) for scene in scenes]


@lru_cache(maxsize=128)
def load_scene(scene_id: int, revision: int) -> core.Scene:
    """The graph and labels, without panoramas. `revision` only keys the cache."""
    row = Scene.objects.get(id=scene_id)
    if not row.graph:
        raise InputError(f"scene {row.name} has no graph yet; add it under Scenes, or with import_scenes")
    return _core_scene(row)


def _core_scene(row: Scene) -> core.Scene:
    names = tuple(row.graph["viewpoints"])
    return core.Scene(
        name=row.name,
        viewpoints=names,
        positions=np.array(row.graph["positions"], dtype=float),
        heights=tuple(row.graph["heights"]),
        links=tuple(map(tuple, row.graph["links"])),
        labels={name: labels_from_json(row.labels[name]) for name in names if name in row.labels},
        rings={(names[at], names[to]): core.Ring(*ring) for at, to, *ring in row.graph.get("rings", ())},
        scale_known=row.scale_known,
    )


def as_draft(row: Scene) -> Draft:
    return Draft.of(_core_scene(row), _turns(row.graph)) if row.graph else Draft()


def viewer_scene(scene_id: int) -> list[dict[str, Any]]:
    """The whole graph, so that walking goes on offline and no viewpoint stands out. Viewpoints go by index alone,
    since a public dataset would give the route from their ids. A viewpoint without a panorama has no folder."""
    scene = Scene.objects.defer("labels").get(id=scene_id)
    columns = (scene.graph[key] for key in ("viewpoints", "positions", "heights", "links"))
    viewpoints = [
        {"position": [round(metres, 3) for metres in position], "height": round(height, 2), "links": links}
        | dict(zip(("folder", "grid"), scene.panoramas.get(viewpoint, ("", 0)), strict=True))
        for viewpoint, position, height, links in zip(*columns, strict=True)
    ]
    for viewpoint, turn in zip(viewpoints, scene.graph.get("turns", ()), strict=False):
        viewpoint["turn"] = turn
    for at, *ring in scene.graph.get("rings", ()):
        viewpoints[at].setdefault("rings", []).append(ring)
    return viewpoints


class StoredScenes(Mapping[str, core.Scene]):
    """The scenes that a user can see, by name, each read when it is first wanted. No user sees them all."""

    def __init__(self, user: User | None = None, *, with_panoramas: bool = False) -> None:
        rows = scenes_for(user).filter(HAS_GRAPH).values_list("name", "id", "revision")
        self._rows = {name: (pk, revision) for name, pk, revision in rows}
        self._with_panoramas = with_panoramas
        self._scenes: dict[str, core.Scene] = {}

    def id_of(self, name: str) -> int:
        return self._rows[name][0]

    def __getitem__(self, name: str) -> core.Scene:
        if name not in self._scenes:
            scene = load_scene(*self._rows[name])
            if self._with_panoramas:
                stored, graph = Scene.objects.values_list("panoramas", "graph").get(name=name)
                turns, root = _turns(graph), settings.PANORAMA_ROOT
                sources = {at: stored_source(root / key, n).turned(turns.get(at, 0)) for at, (key, n) in stored.items()}
                scene = replace(scene, panoramas=sources)
            self._scenes[name] = scene
        return self._scenes[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)


def fields_of(scene: core.Scene, panoramas: dict[str, list[Any]], turns: Mapping[str, float]) -> dict[str, Any]:
    """A scene as its row holds it. Angles are rounded, so that they survive being written as degrees."""
    index, graph = scene.index, _walkable(scene)
    rings = sorted([index[at], index[to], *(round(a, 6) for a in ring)] for (at, to), ring in scene.rings.items())
    angles = [round(turns.get(at, 0), 6) for at in scene.viewpoints]
    return {
        "graph": graph | ({"rings": rings} if rings else {}) | ({"turns": angles} if any(angles) else {}),
        "panoramas": panoramas,
        "labels": {name: labels_as_json(entry) for name, entry in scene.labels.items()},
        "scale_known": scene.scale_known,
    }


def update(row: Scene, fields: Mapping[str, Any]) -> None:
    for name, value in fields.items():
        setattr(row, name, value)
    row.revision += 1
    row.save()
    Verdict.objects.filter(task__scene=row, source="detector").delete()  # new evidence


def _turns(graph: Mapping[str, Any]) -> dict[str, float]:
    return dict(zip(graph.get("viewpoints", ()), graph.get("turns", ()), strict=False))


def _walkable(scene: core.Scene) -> dict[str, Any]:
    """The part of the graph that scores depend on."""
    return {
        "viewpoints": list(scene.viewpoints),
        "positions": scene.positions.tolist(),
        "heights": list(scene.heights),
        "links": [list(near) for near in scene.links],
    }


def _same_graph(scene: core.Scene, row: Scene) -> bool:
    return all(row.graph.get(key) == value for key, value in _walkable(scene).items())


def _check(scene: core.Scene, row: Scene | None) -> None:
    missing = [viewpoint for viewpoint in scene.viewpoints if viewpoint not in scene.panoramas]
    if scene.panoramas and missing:
        raise InputError(
            f"scene {scene.name}: {len(missing)} of its {len(scene.viewpoints)} viewpoints lack a whole panorama, "
            f"such as {missing[0]}"
        )
    if row and not row.graph:  # it came with imported results, whose routes must fit
        if unknown := {at for path in row.tasks.values_list("path", flat=True) for at in path} - set(scene.index):
            raise InputError(f"scene {scene.name}: lacks the viewpoint {min(unknown)}, which its tasks pass through")
        return
    # Nothing has been scored in a scene without a scale, so it may be given one.
    scaled = (
        row and not row.scale_known and all(row.graph.get(k) == _walkable(scene)[k] for k in ("viewpoints", "links"))
    )
    if row and not _same_graph(scene, row) and not scaled and row.tasks.exists():
        raise InputError(
            f"scene {scene.name}: its graph differs from the imported one, which tasks are scored on; "
            "import it under another name"
        )


def _store(scene: core.Scene, panoramas: dict[str, list[Any]], turns: Mapping[str, float]) -> Scene:
    """Importing a graph again without its images or labels keeps the ones that it has."""
    fields = fields_of(scene, panoramas, turns)
    row, created = Scene.objects.select_for_update().get_or_create(name=scene.name, defaults=fields)
    _check(scene, row)
    if _same_graph(scene, row):
        fields["panoramas"] = panoramas or row.panoramas
        absent = {name: entry for name, entry in row.labels.items() if name not in scene.index}
        fields["labels"] = absent | fields["labels"] if fields["labels"] else row.labels
    if created or all(getattr(row, name) == value for name, value in fields.items()):
        return row
    if SceneDraft.objects.filter(scene=row).exists():
        raise InputError(f"scene {scene.name}: differs from the one in the site's editor; import it under another name")
    shown, new = ({at: tiles[0] for at, tiles in stored.items()} for stored in (row.panoramas, fields["panoramas"]))
    if shown and (shown, row.graph) != (new, fields["graph"]) and is_frozen(row):
        raise InputError(
            f"scene {scene.name}: its panoramas differ from the ones that a launched study shows; "
            "import it under another name"
        )
    update(row, fields)
    return row
