"""The columns of a viewpoints table: the names that each goes by, and the units that a name may state."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass

from navcore.errors import InputError
from navcore.formats.records import number_field

LENGTHS = {
    **dict.fromkeys(("m", "metre", "metres", "meter", "meters"), 1.0),
    **dict.fromkeys(("cm", "centimetre", "centimetres", "centimeter", "centimeters"), 0.01),
    **dict.fromkeys(("mm", "millimetre", "millimetres", "millimeter", "millimeters"), 0.001),
    **dict.fromkeys(("km", "kilometres", "kilometers"), 1000.0),
    **dict.fromkeys(("ft", "foot", "feet"), 0.3048),
    **dict.fromkeys(("in", "inch", "inches"), 0.0254),
}
DEGREES = dict.fromkeys(("degrees", "degree", "deg", "degs"), math.pi / 180)
ANGLES = DEGREES | dict.fromkeys(("radians", "radian", "rad", "rads"), 1.0)

# Each column's names, the preferred one first, and its units.
COLUMNS: dict[str, tuple[tuple[str, ...], dict[str, float]]] = {
    "viewpoint": (("viewpoint", "viewpoint_id", "viewpoints"), {}),
    "links": (("links", "link", "neighbours", "neighbors"), {}),
    "image": (("image", "photo", "picture", "panorama", "file", "filename", "file_name", "image_file"), {}),
    **{axis: ((axis, f"pos_{axis}", f"position_{axis}", f"{axis}_position"), LENGTHS) for axis in "xyz"},
    "longitude": (("longitude", "lon", "lng", "long"), DEGREES),
    "latitude": (("latitude", "lat"), DEGREES),
    "height": (("height", "camera_height"), LENGTHS),
    "heading": (("heading", "yaw"), ANGLES),
    "pitch": (("pitch",), ANGLES),
    "roll": (("roll",), ANGLES),
    **{name: ((name,), {}) for name in ("room", "objects", "rings", "layout", "crop")},
}


@dataclass(frozen=True)
class Column:
    key: str  # as the table spells it
    unit: float | None  # in metres or radians; None where the name states none

    def number(self, row: dict[str, str]) -> float:
        """No coordinate or angle in a building needs a thousands separator, so a comma is a decimal comma."""
        text = row[self.key].replace(",", ".").replace("−", "-")
        if text.endswith("°"):
            return math.radians(number_field({self.key: text[:-1]}, self.key))
        return number_field({self.key: text or None}, self.key) * (self.unit or 1.0)


def spellings(column: str) -> dict[str, float | None]:
    """Every key that means this column, with the unit that it states. Those that state one come first."""
    names, units = COLUMNS[column]
    stated = {f"{name}_{word}{unit}": size for name in names for word in ("", "in_") for unit, size in units.items()}
    return {**stated, **dict.fromkeys(names)}


def find_columns(keys: Collection[str]) -> dict[str, Column]:
    columns = {}
    for column, (_, units) in COLUMNS.items():
        if found := [Column(key, unit) for key, unit in spellings(column).items() if key in keys]:
            columns[column] = found[0]
        elif units and (odd := [key for key in keys if re.fullmatch(f"{column}_[a-z]+", key)]):
            example = f"{column} (m)" if units is LENGTHS else f"{column} (degrees)"
            raise InputError(f"the column {odd[0]} states no unit that is known; name it like {example}")
    return columns
