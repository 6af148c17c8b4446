"""Finds the scenes in a folder, whichever layout it has, and reads each when it is first wanted."""

import filecmp
import logging
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from navcore.errors import InputError, some_of
from navcore.formats.labels import KEYS, LABELS_NAME, LabelsFile, merge_labels, read_labels
from navcore.formats.matterport import GRAPH_SUFFIX, SKYBOX_FOLDER, read_matterport
from navcore.formats.photos import TABLE_NAME, TABLE_NAMES, read_photos
from navcore.scenes import Labels, Scene

if TYPE_CHECKING:
    from navcore.formats.tours import Tour

MAX_DEPTH = 6


class NoScenes(InputError):
    """The folder holds nothing that says where viewpoints are."""


class SceneFolder(Mapping[str, Scene]):
    """Scenes by name. A labels.json beside a viewpoints.csv is read too; `labels`, one file or several, add to it and
    win over it. Whatever the files hold and a scene leaves out is logged, and kept in the scene's `notes`."""

    def __init__(self, root: Path | str, labels: Path | str | Sequence[Path | str] | None = None) -> None:
        self.root = Path(root)
        self._graphs: dict[str, Path] = {}
        self._skyboxes: dict[str, list[Path]] = defaultdict(list)
        self._scenes: dict[str, Scene] = {}
        if not self.root.is_dir():
            raise InputError(f"{root}: is not a folder")
        self._scripts: list[Path] = []
        self._search()
        self._tours = {} if self._graphs else self._find_tours()
        self._graphs |= self._tours
        self.without_graphs = sorted(self._skyboxes.keys() - self._graphs.keys())  # scans that have only images
        if not self._graphs:
            if self.without_graphs:
                raise InputError(self.where_graphs_go())
            raise NoScenes(f"{root}: holds no <scan>{GRAPH_SUFFIX} graph, no {TABLE_NAME} and no tour")
        self._labels = [read_labels(Path(f)) for f in ([labels] if isinstance(labels, Path | str) else labels or [])]
        for file in self._labels:
            if file.scenes.keys().isdisjoint(self._graphs):
                raise InputError(f"{file.path}: labels none of the scenes in {root} ({some_of(list(self))})")

    def where_graphs_go(self) -> str:
        """What to do about the scans that have images and no graph."""
        return (
            f"{self.root}: holds images of {some_of(self.without_graphs)} but no graph for them. The graphs come with "
            f"the Matterport3D simulator: copy its folder of <scan>{GRAPH_SUFFIX} files to {self.root / 'connectivity'}"
        )

    def __getitem__(self, name: str) -> Scene:
        if name not in self._scenes:
            graph = self._graphs[name]
            own_photos = not graph.name.lower().endswith(GRAPH_SUFFIX)
            if tour := self.tour(name):
                scene = tour.scene(name)
            else:
                scene = read_photos(graph) if own_photos else read_matterport(graph, self._skyboxes[name])
            files = [(file, name) for file in self._labels]
            if own_photos and graph.with_name(LABELS_NAME).is_file():
                own = read_labels(graph.with_name(LABELS_NAME))
                # The file beside a scene is that scene's, even after its folder has been renamed.
                files.insert(0, (own, next(iter(own.scenes)) if len(own.scenes) == 1 else name))
            labels = merge_labels([scene.labels, *(_matched(scene, file, key) for file, key in files)])
            scene.labels = {viewpoint: labels[viewpoint] for viewpoint in scene.viewpoints if viewpoint in labels}
            for note in scene.notes:
                logging.getLogger(__name__).warning(note)
            self._scenes[name] = scene
        return self._scenes[name]

    def tour(self, name: str) -> Tour | None:
        """The tour from which this scene is made, if it is one."""
        if name not in self._tours:
            return None
        from navcore.formats.tours import read_tour

        return read_tour(self._tours[name], self.root)

    def __contains__(self, name: object) -> bool:
        return name in self._graphs

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._graphs))

    def __len__(self) -> int:
        return len(self._graphs)

    def _search(self) -> None:
        for place, folders, files in os.walk(self.root, followlinks=True):
            here = Path(place)
            for name in sorted(folders + files):
                lower = name.lower()
                if lower in (SKYBOX_FOLDER, f"{SKYBOX_FOLDER}.zip"):
                    self._skyboxes[here.absolute().name].append(here / name)
                elif lower.endswith(GRAPH_SUFFIX) and not name.startswith("."):
                    self._add(name[: -len(GRAPH_SUFFIX)], here / name)
                elif lower.endswith((".json", ".js")):
                    self._scripts.append(here / name)
            if tables := [name for wanted in TABLE_NAMES for name in files if name.lower() == wanted]:
                self._add(here.resolve().name, here / tables[0])
            deep = len(here.relative_to(self.root).parts) >= MAX_DEPTH
            skipped = (".", "__MACOSX", "matterport_", "undistorted_")
            folders[:] = [] if deep else sorted(f for f in folders if not f.startswith(skipped))

    def _find_tours(self) -> dict[str, Path]:
        """A lone tour takes the name of the folder, and several take their files' names or else their own folders'."""
        from navcore.formats.tours import is_tour  # its solver is slow to import

        tours = [path for path in self._scripts if is_tour(path)]
        if len(tours) == 1:
            return {self.root.resolve().name: tours[0]}
        if len(named := {path.stem: path for path in tours}) == len(tours):
            return named
        places = (path.relative_to(self.root).with_suffix("").parts for path in tours)
        names = ("-".join(part for part in parts if part not in ("app-files", "data")) for parts in places)
        return dict(zip(names, tours, strict=True))

    def _add(self, name: str, graph: Path) -> None:
        """Datasets each ship the same graphs. Equal tables are not copies, since their photos may differ."""
        first = self._graphs.setdefault(name, graph)
        copy = graph.name.lower().endswith(GRAPH_SUFFIX) and filecmp.cmp(first, graph, shallow=False)
        if not copy and not first.samefile(graph):
            raise InputError(f"{self.root}: holds two different scenes named {name}: {first} and {graph}")


def _matched(scene: Scene, file: LabelsFile, key: str) -> dict[str, Labels]:
    """The file's labels for the scene. Notes what in them is left out."""
    labels = file.scenes.get(key, {})
    if unmatched := [name for name in labels if name not in scene.index and name not in scene.excluded]:
        scene.notes.append(f"{file.path}: labels viewpoints that {scene.name} does not have: {some_of(unmatched)}")
    if unknown := sorted(file.unknown_keys.get(key, ())):
        scene.notes.append(f"{file.path}: ignored the keys {some_of(unknown)}; the known keys are {', '.join(KEYS)}")
    return labels
