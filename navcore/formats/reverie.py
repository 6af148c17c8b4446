"""REVERIE's object boxes (Qi et al. 2020), which say from where each object is visible."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from navcore.errors import InputError, naming
from navcore.formats.records import as_record, read_json

USUAL_NAMES = ("BBox", "BBoxes.json")


def boxes_beside(task_file: Path) -> Path | None:
    return next((path for name in USUAL_NAMES if (path := task_file.parent / name).exists()), None)


def read_visibility(boxes: Path, scans: Collection[str]) -> dict[tuple[str, str], set[str]]:
    """The viewpoints that see each (scan, object id).

    `boxes` is REVERIE's folder of `<scan>_<viewpoint>.json`, DUET's one file keyed by `<scan>_<viewpoint>`, or a file
    of `{object id: [viewpoint, ..]}`.
    """
    visible: dict[tuple[str, str], set[str]] = defaultdict(set)
    prefixes = tuple(f"{scan}_" for scan in scans)
    files = sorted(path for path in boxes.glob("*.json") if path.name.startswith(prefixes))
    for file in files if boxes.is_dir() else [boxes]:
        with naming(file):
            for key, found in as_record(read_json(file)).items():
                place = f"{file.stem.removesuffix(key)}{key}" if boxes.is_dir() else key
                for scan in scans:
                    if isinstance(found, list):
                        visible[scan, key].update(map(str, found))
                    elif place.startswith(f"{scan}_"):
                        for object_id, box in as_record(found).items():
                            if as_record(box).get("visible_pos"):
                                visible[scan, object_id].add(place.removeprefix(f"{scan}_"))
    if not visible:
        raise InputError(f"{boxes}: holds no boxes for the scenes of these tasks")
    return dict(visible)
