"""What the training instructions named at each viewpoint. In a scene that was trained on, this fills gaps in labels."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import zip_longest

import numpy as np
from numpy.typing import NDArray
from torch import Tensor, from_numpy

from navcore.scenes import Scene
from navmodels.language.actions import Action
from navmodels.language.landmarks import LANDMARKS
from navmodels.routes import Route

PLACES = 2  # mentions are kept for each viewpoint, and for each way of leaving it
SPREAD = 1.2  # viewpoints, between where an action stands in its instruction and where it is guessed to apply
_COLUMN = {name: column for column, name in enumerate(LANDMARKS)}


def tally(route: Route, instructions: Sequence[Sequence[Action]]) -> NDArray[np.float32]:
    """(viewpoints, landmarks + 1): how many of a route's instructions name each landmark near each viewpoint.

    The last column counts the instructions.
    """
    steps = np.arange(len(route.steps))
    counts = np.zeros((len(instructions), len(steps), len(LANDMARKS) + 1), np.float32)
    for named, actions in zip(counts, instructions, strict=True):
        for action in actions:
            if (column := _COLUMN.get(action.meaning[1])) is not None:
                at = steps[-1] * action.clause / max(actions[-1].clause, 1)
                named[:, column] = np.maximum(named[:, column], np.exp(-0.5 * ((steps - at) / SPREAD) ** 2))
    counts[..., -1] = 1
    return counts.sum(0)


@dataclass(frozen=True, eq=False)
class Mentions:
    keys: NDArray[np.int64] = field(default_factory=lambda: np.zeros(0, np.int64))
    counts: NDArray[np.float16] = field(default_factory=lambda: np.zeros((0, len(LANDMARKS) + 1), np.float16))

    @classmethod
    def of(cls, tallies: Iterable[tuple[Route, NDArray[np.float32]]]) -> Mentions:
        sums: dict[int, NDArray] = defaultdict(lambda: np.zeros(len(LANDMARKS) + 1))
        for route, counts in tallies:
            for keys, row in zip(_keys(route), counts, strict=True):
                for key in keys:
                    sums[key] += row
        counts = np.reshape(list(sums.values()), (-1, len(LANDMARKS) + 1))
        return cls(np.array(list(sums), np.int64), counts.clip(0, 60_000).astype(np.float16))

    @cached_property
    def _rows(self) -> dict[int, NDArray[np.float16]]:
        return dict(zip(self.keys.tolist(), self.counts, strict=True))

    def along(self, route: Route, own: NDArray[np.float32] | None = None) -> NDArray[np.float16]:
        """(viewpoints, landmarks + 1, PLACES): each landmark's rate of mention, and last how much those rates rest on.

        A training route passes its `own` tally, which is left out, so that it meets the table as a new route would.
        """
        return self.rates(_keys(route), 0 if own is None else own[..., None])

    def rates(self, keys: Sequence[tuple[int, int]], less: NDArray[np.float32] | int = 0) -> NDArray[np.float16]:
        """As `along`, for any results of `way_keys`."""
        counts = np.zeros((len(keys), self.counts.shape[1], PLACES), np.float32)
        for at, both in enumerate(keys if len(self.keys) else ()):
            for place, key in enumerate(both):
                counts[at, :, place] = self._rows.get(key, 0)
        counts = np.where(counts - less > 0.02, counts - less, 0)
        heard = counts[:, -1:]
        return np.concatenate([np.sqrt(counts[:, :-1] / (heard + 2)), heard / (heard + 6)], 1).astype(np.float16)

    def tensors(self) -> dict[str, Tensor]:
        return {"mentions.keys": from_numpy(self.keys), "mentions.counts": from_numpy(self.counts)}

    @classmethod
    def taken_from(cls, tensors: dict[str, Tensor]) -> Mentions:
        return cls(tensors.pop("mentions.keys").numpy(), tensors.pop("mentions.counts").numpy())


def way_keys(scene: Scene, here: int, there: int | None) -> tuple[int, int]:
    """Of a viewpoint, and of leaving it for another or, given None, of stopping at it."""
    name = _name(scene, here)
    return _hashed(name), _hashed(f"{name}>{'' if there is None else _name(scene, there)}")


def _keys(route: Route) -> list[tuple[int, int]]:
    return [way_keys(route.scene, *way) for way in zip_longest(route.steps, route.steps[1:])]


def _name(scene: Scene, step: int) -> str:
    """Positions are part of a key, so that two labs' scenes named "house" are not taken for one."""
    x, y, _ = scene.positions[step].tolist()
    return f"{scene.name}/{scene.viewpoints[step]}/{x:.1f}/{y:.1f}"


def _hashed(name: str) -> int:
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:7])
