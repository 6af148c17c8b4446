"""Writes a house as a scene folder. The scene takes the folder's name."""

import csv
import json
from collections.abc import Iterable
from pathlib import Path

from PIL import Image

from tools.houses.house import House, seeded_house
from tools.houses.labels import landmarks_of, visible_objects
from tools.houses.plan import CAMERA_HEIGHT, Viewpoint

COLUMNS = ("viewpoint", "image", "x", "y", "z", "heading_degrees", "height", "links")


def write_seeded_house(seed: int, folder: Path | str) -> House:
    """Writes the graph and labels of the house that `seed` gives, without images."""
    house = seeded_house(seed)
    write_scene(house, Path(folder), images=False)
    return house


def image_path(viewpoint: Viewpoint) -> str:
    return f"panoramas/{viewpoint.id}.webp"


def missing_panoramas(house: House, folder: Path, width: int) -> list[Viewpoint]:
    """The viewpoints that have no image of this width yet."""
    return [viewpoint for viewpoint in house.viewpoints if _width_of(folder / image_path(viewpoint)) != width]


def _width_of(path: Path) -> int:
    try:
        with Image.open(path) as image:
            return image.width
    except OSError:
        return 0


def write_scene(house: House, folder: Path, *, images: bool) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    scene = json.dumps(folder.resolve().name)
    with (folder / "viewpoints.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(COLUMNS)
        for viewpoint in house.viewpoints:
            image = image_path(viewpoint) if images else ""
            writer.writerow([viewpoint.id, image, *viewpoint.position, 0, CAMERA_HEIGHT, " ".join(viewpoint.links)])

    visible = visible_objects(house.plan, house.viewpoints)
    labels = (f'"{v.id}": {json.dumps({"room": v.room, "objects": visible[v.id]})}' for v in house.viewpoints)
    (folder / "labels.json").write_text(f"{{{scene}: {{\n{_one_per_line(labels)}\n}}}}\n", encoding="utf-8")

    objects = (
        json.dumps(
            {"name": name, "room": room, "position": [round(n, 2) for n in (*box.rect.centre, (box.z0 + box.z1) / 2)]}
        )
        for name, room, box, _ in landmarks_of(house.plan)
    )
    (folder / "objects.json").write_text(f"[\n{_one_per_line(objects)}\n]\n", encoding="utf-8")


def _one_per_line(records: Iterable[str]) -> str:
    return ",\n".join(f"  {record}" for record in records)
