"""The names in names.toml: what may be seen indoors."""

import tomllib
from pathlib import Path

_TABLE = tomllib.loads(Path(__file__).with_name("names.toml").read_text(encoding="utf-8"))


def _listed(text: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in text.split(","))


ALIKE_ROOMS = {name: names for names in map(_listed, _TABLE["rooms"]) for name in names}
ROOM_NAMES = tuple(ALIKE_ROOMS)
LARGE = _listed(_TABLE["large"])
FABRIC = _listed(_TABLE["fabric"])
OBJECT_NAMES = LARGE + _listed(_TABLE["small"]) + FABRIC
