"""A lab's own scene: equirectangular photos and a viewpoints.csv of positions, headings and links."""

import math
import re
from collections.abc import Container
from itertools import count
from pathlib import Path

import numpy as np

from navcore.errors import InputError, naming, some_of
from navcore.formats.columns import Column, find_columns, spellings
from navcore.formats.paths import path_within
from navcore.formats.records import brief, name_field
from navcore.formats.table import read_table
from navcore.formats.tags import Tags, read_tags, tagged_photo
from navcore.geometry import camera_rotation, checked_heading, metres_from_degrees
from navcore.images import LAYOUTS, PHOTO_SUFFIXES, Crop, ImageFile, PanoramaSource
from navcore.scenes import CAMERA_HEIGHT, Labels, Ring, Scene

TABLE_NAME = "viewpoints.csv"
TABLE_NAMES = (TABLE_NAME, "viewpoints.xlsx")
REQUIRED = (("viewpoint",), ("x", "longitude"), ("y", "latitude"), ("links",))
UNIT_NAMES = {"mm": "millimetres", "cm": "centimetres", "in": "inches", "ft": "feet"}
MAX_PHOTOS = 500
USUAL_LINK, MAX_CLIMB, MAX_HEIGHT = (0.05, 40), 30, 4  # in a table that states no unit

Row = dict[str, str]
Columns = dict[str, Column]


def read_photos(table: Path) -> Scene:
    """The scene takes the name of the table's folder."""
    with naming(table):
        rows = read_table(table, [tuple(key for c in any_of for key in (c, *spellings(c))) for any_of in REQUIRED])
        if not rows:
            raise InputError("has no viewpoints")
        columns = _used_columns(rows[0][1])
        index = {row[columns["viewpoint"].key]: number for number, (_, row) in enumerate(rows)}
        links: list[set[int]] = [set() for _ in rows]
        names, places, heights, panoramas, labels = [], [], [], {}, {}
        rings: dict[tuple[str, str], Ring] = {}
        for number, (line, row) in enumerate(rows):
            with naming(f"line {line}"):
                cells = {name: row[column.key] for name, column in columns.items()}
                names.append(name := name_field(cells, "viewpoint"))
                heights.append(_height(columns["height"], row) if cells.get("height") else CAMERA_HEIGHT)
                places.append([*_place(columns, row), columns["z"].number(row) if "z" in columns else heights[-1]])
                for other in _links(cells["links"], index):
                    if other != number:
                        links[number].add(other)
                        links[other].add(number)
                if cells.get("image"):
                    panoramas[name] = _panorama(table.parent, columns, row, cells)
                if cells.get("room") or cells.get("objects"):
                    objects = tuple(filter(None, map(str.strip, re.split("[;,|]", cells.get("objects", "").lower()))))
                    labels[name] = Labels(cells.get("room", "").lower() or None, objects)
                rings |= {(name, other): ring for other, ring in _rings(cells.get("rings", ""), index).items()}
        for name, (line, row), others in zip(names, rows, links, strict=True):
            if len(rows) > 1 and not others and row[columns["links"].key] != name:
                raise InputError(f"line {line}: viewpoint {name} is linked to no other")
        positions = np.array(places)
        if "longitude" in columns:
            positions[:, :2] = metres_from_degrees(np.degrees(positions[:, :2]))
        near = tuple(tuple(sorted(others)) for others in links)
        scene = Scene(table.resolve().parent.name, tuple(names), positions, tuple(heights), near, panoramas, labels)
        scene.rings = {(at, to): ring for (at, to), ring in rings.items() if index[to] in links[index[at]]}
        _check_units(scene, columns)
        if ignored := [key for key in rows[0][1] if key not in {column.key for column in columns.values()}]:
            scene.notes.append(f"{table}: ignored the columns {some_of(ignored, 50)}")
        return scene


def photos_in(folder: Path, taken: Container[str] = ()) -> dict[str, PanoramaSource]:
    """The photos in a folder and those below it, each under a viewpoint's name that is made from its own."""
    if not folder.is_dir():
        raise InputError(f"{folder}: is not a folder")
    files = sorted(path for path in folder.rglob("*") if path.suffix.lower() in PHOTO_SUFFIXES and path.is_file())
    files = [path for path in files if not any(p.startswith((".", "__MACOSX")) for p in path.relative_to(folder).parts)]
    if not 0 < len(files) <= MAX_PHOTOS:
        raise InputError(f"{folder}: holds {len(files):,} JPEG, PNG, WebP or TIFF photos; give from 1 to {MAX_PHOTOS}")
    photos: dict[str, PanoramaSource] = {}
    for path in files:
        stem = re.sub(r"[^\w.-]+", "_", path.stem).lstrip("-")[:100] or "photo"
        names = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
        photos[next(name for name in names if name not in photos and name not in taken)] = tagged_photo(ImageFile(path))
    return photos


def looks_like_metres(scene: Scene) -> bool:
    """Whether a table of this scene is read without its columns stating their unit."""
    usual, climb = _steps(scene)
    return USUAL_LINK[0] < usual < USUAL_LINK[1] and climb <= MAX_CLIMB and max(scene.heights) <= MAX_HEIGHT


def _used_columns(row: Row) -> Columns:
    columns = find_columns(row)
    if not {"x", "y"} <= columns.keys():
        if not {"longitude", "latitude"} <= columns.keys():
            raise InputError("should have both x and y, or both longitude and latitude")
        return {name: column for name, column in columns.items() if name not in ("x", "y")}
    axes = [columns[axis] for axis in "xyz" if axis in columns]
    other = [column.key for column in axes if column.unit not in (None, 1.0)]
    if other and (plain := [column.key for column in axes if column.unit is None]):
        raise InputError(f"the column {other[0]} states its unit and {plain[0]} does not; state it in both")
    return {name: column for name, column in columns.items() if name not in ("longitude", "latitude")}


def _place(columns: Columns, row: Row) -> list[float]:
    if "x" in columns:
        return [columns["x"].number(row), columns["y"].number(row)]
    place = [Column(columns[name].key, math.pi / 180).number(row) for name in ("longitude", "latitude")]
    if abs(place[0]) > math.tau or abs(place[1]) > math.pi / 2:
        raise InputError("longitude and latitude should be decimal degrees")
    return place


def _height(column: Column, row: Row) -> float:
    height = column.number(row)
    if column.unit is None and height > MAX_HEIGHT:
        unit = "mm" if height > 400 else "cm" if height > 80 else "in" if height > 8 else "ft"
        raise InputError(
            f"a camera {height:g} m above the floor is unlikely. If the table is in {UNIT_NAMES[unit]}, name the "
            f"columns x ({unit}), y ({unit}) and height ({unit}); if it is in metres, name this one height (m)"
        )
    return height


def _steps(scene: Scene) -> tuple[float, float]:
    """How far the usual link goes on the map, and how far the steepest climbs."""
    pairs = np.array([(at, to) for at, near in enumerate(scene.links) for to in near], dtype=int).reshape(-1, 2)
    steps = np.abs(scene.positions[pairs[:, 0]] - scene.positions[pairs[:, 1]])
    across = np.hypot(steps[:, 0], steps[:, 1])
    return float(np.median(across[across > 0])) if across.any() else 1.0, float(steps[:, 2].max(initial=0))


def _check_units(scene: Scene, columns: Columns) -> None:
    """Success is measured in metres, so a table that states no unit must look like metres."""
    usual, climb = _steps(scene)
    unstated = "x" in columns and columns["x"].unit is None and columns["y"].unit is None
    if unstated and not USUAL_LINK[0] < usual < USUAL_LINK[1]:
        unit = "mm" if usual > 800 else "cm"
        likely = (
            "longitude and latitude. If so, name the columns longitude and latitude"
            if usual < 1
            else f"{UNIT_NAMES[unit]}. If so, name the columns x ({unit}) and y ({unit})"
        )
        apart = np.format_float_positional(usual, precision=2, fractional=False, trim="-")
        raise InputError(
            f"linked viewpoints would be about {apart} m apart, so x and y are probably {likely}; "
            "if they are metres, name them x (m) and y (m)"
        )
    if "z" in columns and columns["z"].unit is None and climb > MAX_CLIMB:
        raise InputError(f"one link climbs {climb:,.0f} m. Name the column z (cm) or z (mm), or z (m) if that is so")


def _panorama(folder: Path, columns: Columns, row: Row, cells: Row) -> PanoramaSource:
    layout = next((name for name in LAYOUTS if name == (cells.get("layout", "").lower() or LAYOUTS[0])), None)
    if layout is None:
        raise InputError(f"layout should be one of {', '.join(LAYOUTS)}, not {brief(cells['layout'])}")
    names = cells["image"].split("|") if layout == "cube" else [cells["image"]]
    if layout == "cube" and len(names) != 6 * math.isqrt(len(names) // 6) ** 2:
        raise InputError("a cube's image should be six files with | between them")
    files = tuple(ImageFile(path_within(folder, name.strip())) for name in names)
    if "heading" not in columns:
        raise InputError("has a photo but no heading_degrees or heading_radians column")
    heading = columns["heading"].number(row)
    if columns["heading"].unit in (None, 1.0):
        try:
            checked_heading(heading)
        except InputError as error:
            raise InputError(f"{error}, unless the column is named heading_degrees") from None
    tags = read_tags(files[0]) if layout == "equirectangular" else Tags()
    pitch = _tilt(columns["pitch"], row) if cells.get("pitch") else tags.pitch
    roll = _tilt(columns["roll"], row) if cells.get("roll") else tags.roll
    crop = Crop(*_numbers(cells["crop"], "crop", "left top width height")) if cells.get("crop") else tags.crop
    return PanoramaSource(layout, files, tuple(camera_rotation(heading, pitch, roll).ravel().tolist()), crop)


def _tilt(column: Column, row: Row) -> float:
    """A small tilt could be either unit."""
    angle = column.number(row)
    if angle and column.unit is None and not row[column.key].endswith("°"):
        raise InputError(f"name the column {column.key}_degrees or {column.key}_radians")
    return angle


def _links(cell: str, index: dict[str, int]) -> list[int]:
    parts = [cell] if cell in index else [part.strip() for part in re.split("[;,|]", cell)]
    names = [name for part in parts for name in ([part] if part in index else part.split()) if name]
    if unknown := [name for name in names if name not in index]:
        raise InputError(f"links to {unknown[0]}, which is not in the viewpoint column")
    return [index[name] for name in names]


def _rings(cell: str, index: dict[str, int]) -> dict[str, Ring]:
    rings = {}
    for part in filter(str.strip, cell.split(";")):
        name, _, angles = (text.strip() for text in part.rpartition(":"))
        if name not in index:
            raise InputError(f"rings should be like 'hall: 90 -20; desk: 180 -15', not {brief(part.strip())}")
        rings[name] = Ring(*map(math.radians, _numbers(angles, "a ring", "heading elevation")))
    return rings


def _numbers(text: str, what: str, names: str) -> list[float]:
    if len(text.split()) != len(names.split()):
        raise InputError(f"{what} should be the numbers '{names}', not {brief(text)}")
    return [Column(what, None).number({what: word}) for word in text.split()]
