from pathlib import Path

from navcore.errors import InputError, naming
from navcore.formats.records import as_record, list_field, read_json
from navcore.scenes import Labels

LABELS_NAME = "labels.json"


def read_labels(path: Path) -> dict[str, dict[str, Labels]]:
    """`{scene: {viewpoint: {"room": .., "objects": [..]}}}`; either field may be null or absent."""
    labels: dict[str, dict[str, Labels]] = {}
    with naming(path):
        for scene, viewpoints in as_record(read_json(path)).items():
            with naming(f"scene {scene}"):
                labels[scene] = {name: _labels(name, entry) for name, entry in as_record(viewpoints).items()}
    return labels


def _labels(viewpoint: str, entry: object) -> Labels:
    with naming(f"viewpoint {viewpoint}"):
        record = {key.strip().lower(): value for key, value in as_record(entry).items()}
        room = record.get("room") or ""
        if not isinstance(room, str):
            raise InputError("room should be a string or null")
        objects = list_field(record, "objects", str) if record.get("objects") else []
        return Labels(room.strip().lower() or None, tuple(name.strip().lower() for name in objects))
