"""Virtual tours made for Pannellum, Marzipano or Photo Sphere Viewer. A tour says in which direction each link leaves
each photo. It gives no distances, unless its photos have GPS positions."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

import numpy as np
import orjson

from navcore.errors import InputError, naming, some_of
from navcore.formats.records import Record, as_record, brief, list_field, name_field, number_field, required
from navcore.formats.tags import read_tags, tagged_photo
from navcore.formats.text import read_text
from navcore.geometry import bearing, camera_rotation, metres_from_degrees
from navcore.images import PHOTO_SUFFIXES, Crop, ImageFile, PanoramaSource, opened
from navcore.placing.draft import Draft, Link, Mark, Viewpoint
from navcore.placing.fitting import fit
from navcore.scenes import CAMERA_HEIGHT, MAX_VIEWPOINTS, Scene

MAX_BYTES = 20_000_000
# The three viewers agree on a cube: the lower edge of its top touches its front. So the front is Matterport's face 1.
FACES = ("top", "front", "right", "back", "left", "bottom")
POSE = ("poseHeading", "posePitch", "poseRoll")
CUBE = camera_rotation(math.pi)

Hotspot = tuple[str, float, float, float | None]  # where it leads, its heading and elevation, and metres if known


@dataclass
class Tour:
    draft: Draft
    photos: dict[str, PanoramaSource]
    notes: list[str] = field(default_factory=list)

    def scene(self, name: str) -> Scene:
        return replace(self.draft.scene(name, self.photos, {}), notes=list(self.notes))


class _Photos:
    """Finds a tour's photos by the ends of their paths among the files of one folder. Tours point all over a web site,
    and in this way no path can lead outside the folder and no address is fetched."""

    def __init__(self, root: Path, tour: Path) -> None:
        self._near = tour.parent
        self._files = defaultdict(list)
        for place, folders, names in os.walk(root):
            folders[:] = sorted(folder for folder in folders if not folder.startswith((".", "__MACOSX")))
            for name in names:
                if name.lower().endswith(PHOTO_SUFFIXES):
                    self._files[name.casefold()].append(Path(place, name))

    def find(self, address: object) -> ImageFile:
        if not isinstance(address, str):
            raise InputError(f"its panorama should be the name of a file, not {brief(address)}")
        wanted = PurePosixPath(unquote(address.partition("?")[0]).replace("\\", "/").casefold()).parts[::-1]

        def rank(path: Path) -> tuple[int, bool]:
            same = [*(ours.casefold() == theirs for ours, theirs in zip(path.parts[::-1], wanted, strict=False)), False]
            return same.index(False), path.is_relative_to(self._near)

        found = sorted(self._files.get(wanted[0] if wanted else "", []), key=rank, reverse=True)
        if not found or (len(found) > 1 and rank(found[0]) == rank(found[1])):
            raise InputError(f"its photo {address[-100:]} is not in the folder" + " just once" * bool(found))
        return ImageFile(found[0])

    def cube(self, addresses: list[Any]) -> PanoramaSource:
        return PanoramaSource("cube", tuple(map(self.find, addresses)), tuple(CUBE.ravel().tolist()))


def is_tour(path: Path) -> bool:
    if path.suffix.lower() not in (".json", ".js") or path.name.startswith(".") or not path.is_file():
        return False
    content = path.read_bytes() if path.stat().st_size < MAX_BYTES else b""
    return bool(re.search(rb'"(hotSpots|linkHotspots|nodeId)"\s*:', content))


def read_tour(path: Path, root: Path) -> Tour:
    """Its photos are looked for under `root`. One that is not there is left out, and named in the notes."""
    with naming(path):
        nodes, read = _nodes(path)
        if len(nodes) > MAX_VIEWPOINTS:
            raise InputError(f"has {len(nodes):,} panoramas; the limit is {MAX_VIEWPOINTS:,}")
        finder, photos, notes = _Photos(root, path), {}, []
        hotspots: dict[str, list[Hotspot]] = {}
        for name, node in nodes.items():
            try:
                photos[name], hotspots[name] = read(node, nodes, finder)
            except InputError as error:
                notes.append(f"{path}: left out {name}: {error}")
        if not photos:
            raise InputError("none of its panoramas can be used. " + some_of(notes, 1).removeprefix(f"{path}: "))
        marks = {
            (name, to): Mark(origin=name, target=to, heading=heading, elevation=elevation, by="tour", distance=far)
            for name, leaving in hotspots.items()
            for to, heading, elevation, metres in reversed(leaving)
            for far in [metres / CAMERA_HEIGHT if metres else None]
            if to in photos and to != name
        }
        if one_way := [f"{at} to {to}" for at, to in marks if (to, at) not in marks]:
            notes.append(f"{path}: links work both ways here, so the way back was worked out for {some_of(one_way)}")
        links = {frozenset(pair): Link(ends=pair, guessed=not mark.distance) for pair, mark in marks.items()}
        draft = Draft(
            viewpoints=[Viewpoint(name=name) for name in photos],
            links=list(links.values()),
            marks=list(marks.values()),
            scale_known=any(mark.distance for mark in marks.values()),
        )
        fit(draft)
        if loose := [viewpoint.name for viewpoint in draft.viewpoints if not viewpoint.placed]:
            notes.append(f"{path}: no hotspot leads to or from {some_of(loose)}")
        return Tour(draft, photos, notes)


Reader = Callable[[Record, dict[str, Record], _Photos], tuple[PanoramaSource, list[Hotspot]]]


def _nodes(path: Path) -> tuple[dict[str, Record], Reader]:
    text = read_text(path)
    try:  # Marzipano's data.js is JSON that is given to a variable
        tour = orjson.loads(re.sub(r"\A\s*(?:var|let|const)\s+\w+\s*=", "", text).strip().removesuffix(";"))
    except orjson.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}: is not valid JSON ({error.msg})") from None
    tour = {"nodes": tour} if isinstance(tour, list) else as_record(tour)
    if isinstance(tour.get("scenes"), dict):
        default = as_record(tour.get("default") or {})
        scenes = tour["scenes"].items()
        return {name_field({"id": name}, "id"): {**default, **as_record(node)} for name, node in scenes}, _pannellum
    key, reader = ("scenes", _marzipano) if "scenes" in tour else ("nodes", _photo_sphere_viewer)
    return {name_field(node, "id"): node for node in list_field(tour, key, dict)}, reader


def _pannellum(node: Record, _: dict[str, Record], photos: _Photos) -> tuple[PanoramaSource, list[Hotspot]]:
    def angle(record: Record, key: str, default: float = 0) -> float:
        return default if record.get(key) is None else math.radians(number_field(record, key))

    if node.get("type") == "multires":
        raise InputError("it is cut into multires tiles; name the whole photo in its place")
    base = str(node.get("basePath") or "")
    if node.get("type") == "cubemap":
        source = photos.cube(_faces(node.get("cubeMap"), "front right back left top bottom"))
    else:
        file = photos.find(base + str(required(node, "panorama")))
        tags = read_tags(file)
        width, height = angle(node, "haov", math.tau) / math.tau, angle(node, "vaov", math.pi) / math.pi
        crop = Crop((1 - width) / 2, (1 - height) / 2 - angle(node, "vOffset") / math.pi, width, height)
        rotation = camera_rotation(0, angle(node, "horizonPitch", tags.pitch), angle(node, "horizonRoll", tags.roll))
        source = PanoramaSource(
            "equirectangular", (file,), tuple(rotation.ravel().tolist()), crop if width * height < 1 else tags.crop
        )
    spots = [spot for spot in _records(node, "hotSpots") if spot.get("sceneId") is not None]
    return source, [(name_field(spot, "sceneId"), angle(spot, "yaw"), angle(spot, "pitch"), None) for spot in spots]


def _marzipano(node: Record, _: dict[str, Record], photos: _Photos) -> tuple[PanoramaSource, list[Hotspot]]:
    levels = [
        (number_field(level, "size"), number, number_field(level, "tileSize"))
        for number, level in enumerate(list_field(node, "levels", dict))
        if not level.get("fallbackOnly")
    ]
    size, level, tile = max((entry for entry in levels if entry[0] <= 2048), default=(0, 0, 0))
    if not 0 < tile <= size <= 16 * tile:
        raise InputError("it has no level of tiles that is at most 2048 pixels a face")
    cells = product("ufrbld", *[range(round(size / tile))] * 2)
    source = photos.cube([f"tiles/{node['id']}/{level}/{face}/{row}/{column}.jpg" for face, row, column in cells])
    if any(file.path.parts[-5] != str(node["id"]) for file in source.files if len(file.path.parts) > 4):
        raise InputError(f"some of its tiles are not in tiles/{node['id']}")
    return source, [
        (name_field(spot, "target"), number_field(spot, "yaw"), -number_field(spot, "pitch"), None)
        for spot in _records(node, "linkHotspots")
    ]


def _photo_sphere_viewer(
    node: Record, nodes: dict[str, Record], photos: _Photos
) -> tuple[PanoramaSource, list[Hotspot]]:
    panorama, data = required(node, "panorama"), as_record(node.get("panoData") or {})
    if isinstance(panorama, str):
        file = photos.find(panorama)
        source = tagged_photo(file, read_tags(file).heading)
        if data:
            pose = (math.radians(number_field({key: data.get(key) or 0}, key)) for key in POSE)
            source = replace(source, rotation=tuple(camera_rotation(*pose).ravel().tolist()))
    else:
        source = photos.cube(_faces(panorama, "left front right back top bottom"))
    pan, tilt, roll = (_angle(as_record(node.get("sphereCorrection") or {}), key) for key in ("pan", "tilt", "roll"))
    rotation = camera_rotation(-pan, -tilt, roll) @ camera_rotation(0).T @ np.reshape(source.rotation, (3, 3))
    source = replace(source, rotation=tuple(rotation.ravel().tolist()))
    hotspots: list[Hotspot] = []
    for link in _records(node, "links"):
        to, position = name_field(link, "nodeId"), as_record(link.get("position") or link)
        way = _way(node.get("gps"), link.get("gps") or nodes.get(to, {}).get("gps"))
        if "textureX" in position:
            heading, elevation = _texture_direction(source, position)
        elif "yaw" in position or not way:
            required(position, "yaw")
            heading, elevation = _angle(position, "yaw"), _angle(position, "pitch")
        else:
            heading, elevation = way[0], -math.atan2(CAMERA_HEIGHT, way[1])
        hotspots.append((to, heading, elevation, way[1] if way else None))
    return source, hotspots


def _angle(record: Record, key: str) -> float:
    """Radians, or text such as "30deg"."""
    value = record.get(key) or 0
    if isinstance(value, str) and (parts := re.fullmatch(r"\s*([-+.\d]+)\s*(deg|rad)s?\s*", value)):
        return number_field({key: parts[1]}, key) * (math.pi / 180 if parts[2] == "deg" else 1)
    return number_field({key: value}, key)


def _way(origin: Any, target: Any) -> tuple[float, float] | None:
    """The heading and the metres from one GPS position to another."""
    if not all(isinstance(gps, list) and len(gps) >= 2 for gps in (origin, target)):
        return None
    places = [[number_field({"gps": degrees}, "gps") for degrees in gps[:2]] for gps in (origin, target)]
    east, north = metres_from_degrees(np.array(places))[1]
    return (math.atan2(east, north), metres) if 0.1 < (metres := math.hypot(east, north)) < 1e5 else None


def _texture_direction(source: PanoramaSource, position: Record) -> tuple[float, float]:
    crop = source.crop or Crop(0, 0, 1, 1)
    with opened(source.files[0]) as image:
        across = crop.left + crop.width * number_field(position, "textureX") / image.width
        down = crop.top + crop.height * number_field(position, "textureY") / image.height
    ray = camera_rotation(0).T @ camera_rotation((across - 0.5) * math.tau, (0.5 - down) * math.pi)[:, 2]
    return bearing((0, 0, 0), np.reshape(source.rotation, (3, 3)) @ ray)


def _faces(given: Any, order: str) -> list[Any]:
    named = dict(zip(order.split(), given, strict=False)) if isinstance(given, list) else as_record(given)
    return [required(named, face) for face in FACES]


def _records(node: Record, key: str) -> list[Record]:
    return list_field(node, key, dict) if node.get(key) else []
