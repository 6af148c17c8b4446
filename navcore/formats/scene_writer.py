"""Writes a scene as the viewpoints.csv and labels.json from which `SceneFolder` reads it back."""

import csv
import io
import math
from collections.abc import Callable, Iterable

import orjson

from navcore.formats.labels import labels_as_json
from navcore.formats.photos import looks_like_metres
from navcore.geometry import camera_angles
from navcore.images import ImageFile
from navcore.scenes import Scene

ALWAYS = ("viewpoint", "image", "x", "y", "z", "heading_degrees", "links")


def viewpoints_csv(scene: Scene, name_of: Callable[[ImageFile], str]) -> str:
    """`name_of` gives a photo's path from the table's folder. Columns that would be empty are left out."""
    rows = []
    for number, at in enumerate(scene.viewpoints):
        near = scene.neighbours(at)
        row = dict(zip("xyz", map(repr, scene.positions[number].tolist()), strict=True))
        row |= {"viewpoint": at, "height": repr(float(scene.heights[number]))}
        row["links"] = ("; " if any(" " in name for name in near) else " ").join(near) or at
        if source := scene.panoramas.get(at):
            heading, pitch, roll = (_degrees([angle]) for angle in camera_angles(source.rotation))
            row |= {"image": "|".join(map(name_of, source.files)), "heading_degrees": heading}
            row |= {"pitch_degrees": pitch, "roll_degrees": roll, "crop": " ".join(map(repr, source.crop or ()))}
            row["layout"] = "" if source.layout == "equirectangular" else source.layout
        rings = {to: scene.rings[at, to] for to in near if (at, to) in scene.rings}
        row["rings"] = "; ".join(f"{to}: {_degrees(ring)}" for to, ring in rings.items())
        rows.append(row)
    extra = dict.fromkeys(key for row in rows for key, cell in row.items() if cell and key not in ALWAYS)
    columns = [*ALWAYS, *extra]
    stated = {} if looks_like_metres(scene) else {key: f"{key} (m)" for key in ("x", "y", "z", "height")}
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, extrasaction="ignore", lineterminator="\n")
    writer.writerow({column: stated.get(column, column) for column in columns})
    writer.writerows(rows)
    return text.getvalue()


def labels_json(scene: Scene) -> bytes:
    labels = {at: labels_as_json(entry) for at, entry in scene.labels.items()}
    return orjson.dumps({scene.name: labels}, option=orjson.OPT_INDENT_2)


def _degrees(angles: Iterable[float]) -> str:
    return " ".join(f"{round(math.degrees(angle), 9) + 0.0:.12g}" for angle in angles)
