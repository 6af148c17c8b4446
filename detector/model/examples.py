"""An instruction and its route as arrays, and batches of them as tensors."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields
from itertools import groupby
from typing import Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from navcore.errors import InputError
from navmodels.grounding.grounder import Grounder
from navmodels.grounding.mentions import PLACES, Mentions
from navmodels.language.actions import Action
from navmodels.language.directions import DIRECTIONS, END
from navmodels.language.landmarks import LANDMARKS, ROOMS
from navmodels.routes import SIGHT_SIZE, Route

Evidence = Literal["pixels", "labels", "geometry"]

# The model's landmark columns: the known landmarks, spares for one instruction's unknown ones, and "no landmark".
SPARES = 6
COLUMNS = len(LANDMARKS) + SPARES + 1
NO_LANDMARK = COLUMNS - 1
DIRECTION_INDEX = {name: index for index, name in enumerate(DIRECTIONS)}
LANDMARK_INDEX = {name: index for index, name in enumerate(LANDMARKS)} | {"": NO_LANDMARK}
COLUMN_KINDS = [0] * len(ROOMS) + [1] * (len(LANDMARKS) - len(ROOMS)) + [2] * SPARES + [3]
BREAKS = 3  # before an action: none, a new clause, a new sentence
SOURCES_SIZE = 3 + PLACES
REPEATS_SIZE = 10
MAX_ACTIONS = 500
MAX_VIEWPOINTS = 100


@dataclass(frozen=True, eq=False)
class SeenRoute:
    """A route with what is seen of the known landmarks, which all of its instructions share."""

    route: Route
    geometry: NDArray[np.float32]  # (viewpoints, GEOMETRY_SIZE)
    sight: NDArray[np.float16]  # (viewpoints, landmarks, SIGHT_SIZE)
    sources: NDArray[np.float32]  # (viewpoints, 3): whether there are pixels, evidence of rooms, and of objects
    heard: NDArray[np.float16]  # (viewpoints, landmarks + 1, PLACES), from Mentions.along

    @classmethod
    def of(cls, route: Route, grounder: Grounder, mentions: Mentions) -> SeenRoute:
        if len(route.steps) > MAX_VIEWPOINTS:
            raise InputError(f"the route has {len(route.steps)} viewpoints; the detector's limit is {MAX_VIEWPOINTS}")
        sights = [grounder.sight(route.scene, viewpoint) for viewpoint in route.viewpoints]
        oriented = route.oriented(np.stack([sight.presence for sight in sights])).astype(np.float16)
        sources = np.array([sight[1:] for sight in sights], np.float32)
        return cls(route, route.geometry(), oriented, sources, mentions.along(route))

    @property
    def has_pixels(self) -> bool:
        """Whether every viewpoint has a panorama."""
        return bool(self.sources[:, 0].all())

    @property
    def evidence(self) -> Evidence:
        return "pixels" if self.has_pixels else "labels" if self.sources.any() else "geometry"


@dataclass(frozen=True, eq=False)
class Example:
    seen: SeenRoute
    actions: Sequence[Action]
    text: NDArray[np.int64]  # (actions + 1, 5): direction, landmark, break, clause and sentence; the last row is END
    repeats: NDArray[np.float32]  # (actions + 1, REPEATS_SIZE)
    spares: NDArray[np.float32]  # (viewpoints, SPARES, SIGHT_SIZE)

    @classmethod
    def of(cls, actions: Sequence[Action], seen: SeenRoute, grounder: Grounder) -> Example:
        if len(actions) > MAX_ACTIONS:
            raise InputError(f"the instruction has {len(actions):,} actions; the detector's limit is {MAX_ACTIONS}")
        meanings = [action.meaning for action in actions]
        unknown = list(dict.fromkeys(landmark for _, landmark in meanings if landmark not in LANDMARK_INDEX))
        columns = {name: len(LANDMARKS) + number % SPARES for number, name in enumerate(unknown)}
        spares = np.zeros((len(seen.geometry), SPARES, SIGHT_SIZE), np.float32)
        if unknown:
            sights = [grounder.sight(seen.route.scene, viewpoint, unknown) for viewpoint in seen.route.viewpoints]
            oriented = seen.route.oriented(np.stack([sight.presence[:, len(LANDMARKS) :] for sight in sights]))
            for number in range(len(unknown)):  # names that share a spare each get the benefit of the doubt
                np.maximum(spares[:, number % SPARES], oriented[:, number], out=spares[:, number % SPARES])
        rows, clause, sentence = [], -1, -1
        for action, (direction, landmark) in zip(actions, meanings, strict=True):
            gap = 2 if action.sentence != sentence else int(action.clause != clause)
            clause, sentence = action.clause, action.sentence
            column = columns[landmark] if landmark in columns else LANDMARK_INDEX[landmark]
            rows.append((DIRECTION_INDEX[direction], column, gap, clause, sentence))
        rows.append((DIRECTION_INDEX[END], NO_LANDMARK, 2, clause + 1, sentence + 1))
        return cls(seen, actions, np.array(rows), _repeats(actions), spares)


def _repeats(actions: Sequence[Action]) -> NDArray[np.float32]:
    """How often each action's direction, landmark, whole meaning, clause and sentence are said earlier, and later."""
    meanings = [action.meaning for action in actions]
    keys: list[Sequence] = [[direction for direction, _ in meanings], [landmark for _, landmark in meanings], meanings]
    for unit in ([action.clause for action in actions], [action.sentence for action in actions]):
        groups = [tuple(meanings[at] for at in group) for _, group in groupby(range(len(actions)), unit.__getitem__)]
        keys.append([(group, place) for group in groups for place in range(len(group))])
    repeats = np.zeros((len(actions) + 1, len(keys), 2), np.float32)
    for column, values in enumerate(keys):
        total, earlier = Counter(values), Counter[object]()
        for at, value in enumerate(values):
            if value:
                repeats[at, column] = earlier[value], total[value] - earlier[value] - 1
            earlier[value] += 1
    return np.log1p(repeats.reshape(len(repeats), -1).clip(0, 4))


@dataclass
class Batch:
    """B examples, padded to N actions and T viewpoints."""

    text: Tensor  # (B, N, 5)
    repeats: Tensor  # (B, N, REPEATS_SIZE)
    geometry: Tensor  # (B, T, GEOMETRY_SIZE)
    sight: Tensor  # (B, T, COLUMNS, SIGHT_SIZE + PLACES)
    sources: Tensor  # (B, T, SOURCES_SIZE)
    said: Tensor  # (B, N): not padding
    walked: Tensor  # (B, T): not padding

    @classmethod
    def of(cls, examples: Sequence[Example]) -> Batch:
        heard, known = _padded([example.seen.heard for example in examples]), len(LANDMARKS)
        sight = torch.zeros(*heard.shape[:2], COLUMNS, SIGHT_SIZE + PLACES)
        sight[:, :, :known, :SIGHT_SIZE] = _padded([example.seen.sight for example in examples])
        sight[:, :, known:NO_LANDMARK, :SIGHT_SIZE] = _padded([example.spares for example in examples])
        sight[:, :, :known, SIGHT_SIZE:] = heard[:, :, :-1]
        return cls(
            _padded([example.text for example in examples]),
            _padded([example.repeats for example in examples]),
            _padded([example.seen.geometry for example in examples]),
            sight,
            torch.cat([_padded([example.seen.sources for example in examples]), heard[:, :, -1]], -1),
            _padded([np.ones(len(example.text), bool) for example in examples]),
            _padded([np.ones(len(example.spares), bool) for example in examples]),
        )

    def to(self, device: torch.device) -> Batch:
        return Batch(*(getattr(self, field.name).to(device) for field in fields(self)))


def _padded(arrays: Sequence[NDArray]) -> Tensor:
    padded = np.zeros((len(arrays), max(map(len, arrays)), *arrays[0].shape[1:]), arrays[0].dtype)
    for row, array in zip(padded, arrays, strict=True):
        row[: len(array)] = array
    return torch.from_numpy(padded)
