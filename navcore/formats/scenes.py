"""Finds the scenes in a folder, whichever layout it has, and reads each when it is first wanted."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from navcore.errors import InputError
from navcore.formats.labels import LABELS_NAME, read_labels
from navcore.formats.matterport import GRAPH_SUFFIX, SKYBOX_FOLDER, read_matterport
from navcore.formats.photos import TABLE_NAME, read_photos
from navcore.scenes import Scene

MAX_DEPTH = 6


class SceneFolder(Mapping[str, Scene]):
    """Scenes by name. A labels.json beside a viewpoints.csv is read too; `labels` adds to it and wins over it."""

    def __init__(self, root: Path | str, labels: Path | str | None = None) -> None:
        self.root = Path(root)
        self._graphs: dict[str, Path] = {}
        self._skyboxes: dict[str, list[Path]] = defaultdict(list)
        self._scenes: dict[str, Scene] = {}
        if not self.root.is_dir():
            raise InputError(f"{root}: is not a folder")
        self._search()
        if not self._graphs:
            raise InputError(f"{root}: holds no <scan>{GRAPH_SUFFIX} graph and no {TABLE_NAME}")
        self._labels = read_labels(Path(labels)) if labels else {}
        if labels and self._labels.keys().isdisjoint(self._graphs):
            raise InputError(f"{labels}: labels none of the scenes in {root}")

    def __getitem__(self, name: str) -> Scene:
        if name not in self._scenes:
            graph = self._graphs[name]
            own_photos = graph.name.lower() == TABLE_NAME
            scene = read_photos(graph) if own_photos else read_matterport(graph, self._skyboxes[name])
            beside = graph.with_name(LABELS_NAME)
            own_labels = read_labels(beside) if own_photos and beside.is_file() else {}
            # The file beside a scene is that scene's, even after its folder has been renamed.
            own = next(iter(own_labels.values())) if len(own_labels) == 1 else own_labels.get(name, {})
            labels = {**scene.labels, **own, **self._labels.get(name, {})}
            scene.labels = {viewpoint: labels[viewpoint] for viewpoint in scene.viewpoints if viewpoint in labels}
            self._scenes[name] = scene
        return self._scenes[name]

    def __contains__(self, name: object) -> bool:
        return name in self._graphs

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._graphs))

    def __len__(self) -> int:
        return len(self._graphs)

    def _search(self) -> None:
        for place, folders, files in os.walk(self.root, followlinks=True):
            here = Path(place)
            for name in folders + files:
                lower = name.lower()
                if lower in (SKYBOX_FOLDER, f"{SKYBOX_FOLDER}.zip"):
                    self._skyboxes[here.absolute().name].append(here / name)
                elif lower == TABLE_NAME:
                    self._add(here.resolve().name, here / name)
                elif lower.endswith(GRAPH_SUFFIX) and not name.startswith("."):
                    self._add(name[: -len(GRAPH_SUFFIX)], here / name)
            deep = len(here.relative_to(self.root).parts) >= MAX_DEPTH
            folders[:] = [] if deep else [f for f in folders if not f.startswith((".", "matterport_", "undistorted_"))]

    def _add(self, name: str, graph: Path) -> None:
        first = self._graphs.setdefault(name, graph)
        if not first.samefile(graph):
            raise InputError(f"{self.root}: holds two scenes named {name}: {first} and {graph}")
