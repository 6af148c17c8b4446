"""The tables of furniture models, furniture sets and kinds of room."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple


@dataclass(frozen=True)
class Model:
    size: Sequence[float]
    name: str = ""
    file: str = ""
    author: str = ""
    solid: bool = False
    sideways: bool = False


class Member(NamedTuple):
    model: str
    across: float = 0
    out: float = 0
    up: float = 0
    turn: int = 0


@dataclass(frozen=True)
class RoomKind:
    floorings: Sequence[str]
    extras: Sequence[str]
    needs: Sequence[str] = ()
    area: Sequence[float] = (0, 0)
    floors: Sequence[int] = (0, 1)
    most: int = 1
    open: bool = False
    tiled: bool = False


def _table(name: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / "data" / f"{name}.toml").read_text(encoding="utf-8"))


MODELS = {key: Model(**row) for key, row in _table("models").items()}
SETS = {key: [Member(key)] for key in MODELS} | {
    key: [Member(*member) for member in members] for key, members in _table("sets").items()
}
ROOM_KINDS = {key: RoomKind(**row) for key, row in _table("rooms").items()}
FLOORINGS = sorted({flooring for kind in ROOM_KINDS.values() for flooring in kind.floorings})
PAINTS = ("#ebe6da", "#e9dfc8", "#bccbb6", "#e3c3a0", "#9db4c4", "#c9e0e2", "#f0e4b8", "#d9c6cf", "#dfe5e8", "#c98f73")
