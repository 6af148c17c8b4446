"""Matterport3D: the simulator's connectivity graphs, and skyboxes as folders, zip archives or joined strips."""

import re
import zipfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from navcore.errors import InputError, naming
from navcore.formats.records import as_record, list_field, name_field, number_field, read_json
from navcore.images import ImageFile, PanoramaSource
from navcore.scenes import CAMERA_HEIGHT, Scene

GRAPH_SUFFIX = "_connectivity.json"
SKYBOX_FOLDER = "matterport_skybox_images"


def read_matterport(graph: Path, skyboxes: Sequence[Path] = ()) -> Scene:
    """`skyboxes` are the folders and archives that hold this scan's images, if any."""
    files = _image_files(skyboxes)
    with naming(graph):
        entries = read_json(graph)
        if not isinstance(entries, list):
            raise InputError("should be a list of viewpoints")
        kept, names, poses, heights, clear, excluded = [], [], [], [], [], []
        for number, entry in enumerate(entries):
            with naming(f"record {number + 1}"):
                if not _flag(as_record(entry).get("included", True)):
                    excluded.append(str(entry.get("image_id")))
                    continue
                kept.append(number)
                names.append(name_field(entry, "image_id"))
                poses.append(_pose(entry))
                clear.append(_flags(entry.get("unobstructed"), len(entries)))
                # A few real heights are metres off, which would put a marker on another floor.
                height = CAMERA_HEIGHT if entry.get("height") is None else number_field(entry, "height")
                heights.append(height if 0.5 < height < 2.6 else CAMERA_HEIGHT)
        edges = np.array(clear, dtype=bool).reshape(len(kept), len(entries))[:, kept]
        edges |= edges.T
        np.fill_diagonal(edges, False)
        sources = {name: _panorama(files, name, pose) for name, pose in zip(names, poses, strict=True)} if files else {}
        return Scene(
            name=graph.name[: -len(GRAPH_SUFFIX)],
            viewpoints=tuple(names),
            positions=np.reshape(poses, (-1, 4, 4))[:, :3, 3],
            heights=tuple(heights),
            links=tuple(tuple(np.flatnonzero(row).tolist()) for row in edges),
            panoramas={name: source for name, source in sources.items() if source},
            excluded=frozenset(excluded),
        )


def _flag(value: object) -> bool:
    if value not in (True, False):
        raise InputError("included should be true or false")
    return bool(value)


def _flags(values: object, count: int) -> list[bool]:
    if not isinstance(values, list) or not len(values) == count == values.count(False) + values.count(True):
        raise InputError(f"unobstructed should be true or false for each of the file's {count} viewpoints")
    return values


def _pose(entry: dict) -> np.ndarray:
    try:
        return np.array(list_field(entry, "pose"), dtype=float).reshape(4, 4)
    except TypeError, ValueError:
        raise InputError("pose should be a list of 16 numbers") from None


def _image_files(skyboxes: Sequence[Path]) -> dict[str, ImageFile]:
    files: dict[str, ImageFile] = {}
    for place in sorted(skyboxes, key=Path.is_dir):  # unpacked images win over their archive
        if place.is_dir():
            files |= {file.name.lower(): ImageFile(file) for file in place.iterdir()}
            continue
        try:
            with zipfile.ZipFile(place) as archive:
                files |= {re.sub(".*/", "", member).lower(): ImageFile(place, member) for member in archive.namelist()}
        except OSError, zipfile.BadZipFile:
            raise InputError(f"{place}: is not a whole zip archive") from None
    return files


def _panorama(files: dict[str, ImageFile], viewpoint: str, pose: np.ndarray) -> PanoramaSource | None:
    rotation = pose[:3, :3]
    if not np.allclose(rotation @ rotation.T, np.eye(3), atol=0.02) or np.linalg.det(rotation) < 0:
        raise InputError(f"viewpoint {viewpoint}: pose holds no rotation, so its images cannot be aligned")
    faces = [files.get(f"{viewpoint}_skybox{face}_sami.jpg".lower()) for face in range(6)]
    if all(faces):
        return PanoramaSource("cube", tuple(filter(None, faces)), tuple(rotation.ravel().tolist()))
    if strip := files.get(f"{viewpoint}_skybox_small.jpg".lower()):
        return PanoramaSource("strip", (strip,), tuple(rotation.ravel().tolist()))
    return None
