"""Labels files: what is at each viewpoint, by scene."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from navcore.errors import InputError, naming
from navcore.formats.records import as_record, brief, list_field, number_field, read_json
from navcore.geometry import checked_heading
from navcore.scenes import Labels, Sighting

LABELS_NAME = "labels.json"
KEYS = ("room", "objects", "sightings")


@dataclass
class LabelsFile:
    path: Path
    scenes: dict[str, dict[str, Labels]] = field(default_factory=dict)
    unknown_keys: dict[str, set[str]] = field(default_factory=dict)  # by scene


def read_labels(path: Path) -> LabelsFile:
    """`{scene: {viewpoint: entry}}`. An entry has any of `KEYS`, or is the list of sightings alone."""
    file = LabelsFile(path)
    with naming(path):
        for scene, viewpoints in as_record(read_json(path)).items():
            labels = file.scenes.setdefault(scene.strip(), {})
            unknown = file.unknown_keys.setdefault(scene.strip(), set())
            with naming(f"scene {scene}"):
                for viewpoint, entry in as_record(viewpoints).items():
                    with naming(f"viewpoint {viewpoint}"):
                        record = {"sightings": entry} if isinstance(entry, list) else as_record(entry or {})
                        record = {key.strip().lower(): value for key, value in record.items()}
                        labels[viewpoint.strip()] = labels_from_json(record)
                        unknown.update(key for key in record if key not in KEYS)
    return file


def labels_from_json(record: Mapping[str, Any]) -> Labels:
    room = record.get("room") or ""
    if not isinstance(room, str):
        raise InputError("room should be a string or null")
    objects = list_field(record, "objects", str) if record.get("objects") else []
    sightings = list_field(record, "sightings") if record.get("sightings") else []
    return Labels(_tidy(room) or None, tuple(map(_tidy, objects)), tuple(map(_sighting, sightings)))


def labels_as_json(labels: Labels) -> dict[str, Any]:
    sightings = {"sightings": [list(sighting) for sighting in labels.sightings]} if labels.sightings else {}
    return {"room": labels.room, "objects": list(labels.objects)} | sightings


def merge_labels(layers: Iterable[Mapping[str, Labels]]) -> dict[str, Labels]:
    """Of a viewpoint's room, objects and sightings, each comes from the last layer that gives it."""
    merged: dict[str, Labels] = {}
    for layer in layers:
        for viewpoint, new in layer.items():
            old = merged.get(viewpoint, new)
            merged[viewpoint] = Labels(new.room or old.room, new.objects or old.objects, new.sightings or old.sightings)
    return merged


def _sighting(value: object) -> Sighting:
    if not isinstance(value, list) or len(value) != 3 or not isinstance(value[0], str):
        raise InputError(f"a sighting should be [object, heading, elevation], not {brief(value)}")
    record = dict(zip(Sighting._fields, value, strict=True))
    heading = checked_heading(number_field(record, "heading"))
    if abs(elevation := number_field(record, "elevation")) > 1.6:
        raise InputError(f"elevation {elevation:g} is outside ±π/2, so it is probably degrees; elevations are radians")
    return Sighting(_tidy(value[0]), heading, elevation)


def _tidy(name: str) -> str:
    return name.strip().lower()
