"""A lab's own scene: equirectangular photos and a viewpoints.csv of positions, headings and links."""

import math
import re
from pathlib import Path

import numpy as np

from navcore.errors import InputError, naming
from navcore.formats.records import name_field, number_field
from navcore.formats.table import read_table
from navcore.geometry import camera_rotation, checked_heading
from navcore.images import ImageFile, PanoramaSource
from navcore.scenes import CAMERA_HEIGHT, Labels, Scene

TABLE_NAME = "viewpoints.csv"
TABLE_NAMES = (TABLE_NAME, "viewpoints.xlsx")
DEGREES = ("heading_degrees", "heading_deg")
RADIANS = ("heading_radians", "heading_rad", "heading")


def read_photos(table: Path) -> Scene:
    """The scene takes the name of the table's folder."""
    with naming(table):
        rows = read_table(table, ("viewpoint", "x", "y", "links"))
        index = {row["viewpoint"]: number for number, (_, row) in enumerate(rows)}
        links: list[set[int]] = [set() for _ in rows]
        names, positions, heights, panoramas, labels = [], [], [], {}, {}
        for number, (line, row) in enumerate(rows):
            with naming(f"line {line}"):
                name = name_field(row, "viewpoint")
                names.append(name)
                heights.append(_number(row, "height") if row.get("height") else CAMERA_HEIGHT)
                positions.append(
                    [_number(row, "x"), _number(row, "y"), _number(row, "z") if "z" in row else heights[-1]]
                )
                for other in _links(row["links"], index):
                    if other != number:
                        links[number].add(other)
                        links[other].add(number)
                if row.get("image"):
                    rotation = tuple(camera_rotation(_heading(row)).ravel().tolist())
                    panoramas[name] = PanoramaSource("equirectangular", (_image(table.parent, row["image"]),), rotation)
                if row.get("room") or row.get("objects"):
                    objects = tuple(filter(None, map(str.strip, re.split("[;,|]", row.get("objects", "").lower()))))
                    labels[name] = Labels(row.get("room", "").lower() or None, objects)
        if len(rows) > 1 and (alone := [row for row, others in zip(rows, links, strict=True) if not others]):
            raise InputError(f"line {alone[0][0]}: viewpoint {alone[0][1]['viewpoint']} is linked to no other")
        near = tuple(tuple(sorted(others)) for others in links)
        name = table.resolve().parent.name
        return Scene(name, tuple(names), np.reshape(positions, (-1, 3)), tuple(heights), near, panoramas, labels)


def _number(row: dict[str, str], key: str) -> float:
    """No coordinate or angle in a building needs a thousands separator, so a comma is a decimal comma."""
    return number_field({key: row[key].replace(",", ".").replace("−", "-").removesuffix("°") or None}, key)


def _heading(row: dict[str, str]) -> float:
    for key in DEGREES:
        if key in row:
            return math.radians(_number(row, key))
    for key in RADIANS:
        if key in row:
            heading = _number(row, key)
            try:
                return checked_heading(heading)
            except InputError as error:
                raise InputError(f"{error}, unless the column is named heading_degrees") from None
    raise InputError("has a photo but no heading_degrees or heading_radians column")


def _links(cell: str, index: dict[str, int]) -> list[int]:
    parts = [part.strip() for part in re.split("[;,|]", cell)]
    names = [name for part in parts for name in ([part] if part in index else part.split()) if name]
    if unknown := [name for name in names if name not in index]:
        raise InputError(f"links to {unknown[0]}, which is not in the viewpoint column")
    return [index[name] for name in names]


def _image(folder: Path, name: str) -> ImageFile:
    return ImageFile(folder / name.replace("\\", "/"))
