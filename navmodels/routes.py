"""A route as a walker meets it: the turn, climb and choices at each viewpoint, and what is seen to each side."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from navcore.images import PanoramaSource
from navcore.scenes import Scene
from navmodels.grounding.sight import HEADINGS

# Soft classes of turn, by their centres: straight on, slight, square and sharp to either side, and back.
TURN_CENTRES = np.radians([0, -45, -90, -135, 45, 90, 135, 180])
SIDES = np.radians([0, -90, 90, 180])  # ahead, left, right, behind
GEOMETRY_SIZE = 5 * len(TURN_CENTRES) + len(SIDES) + 17
SIGHT_SIZE = 1 + 2 * len(SIDES)


@dataclass(frozen=True, eq=False)
class Route:
    scene: Scene
    steps: Sequence[int]  # indices of the scene's viewpoints, without consecutive repeats
    heading: float

    @property
    def viewpoints(self) -> list[str]:
        return [self.scene.viewpoints[step] for step in self.steps]

    @cached_property
    def panoramas(self) -> list[PanoramaSource]:
        """Of those viewpoints that have one."""
        return [self.scene.panoramas[name] for name in self.viewpoints if name in self.scene.panoramas]

    @cached_property
    def positions(self) -> NDArray[np.float64]:
        return self.scene.positions[list(self.steps)]

    @cached_property
    def arriving(self) -> NDArray[np.float64]:
        """The heading on reaching each viewpoint."""
        return np.array([self.heading, *(_heading(there - here) for here, there in pairwise(self.positions))])

    @cached_property
    def leaving(self) -> NDArray[np.float64]:
        return _shifted(self.arriving, 1, self.arriving[-1])

    @cached_property
    def turns(self) -> NDArray[np.float64]:
        """Radians at each viewpoint, positive to the right; 0 at the last."""
        return _wrapped(self.leaving - self.arriving)

    @cached_property
    def climbs(self) -> NDArray[np.float64]:
        """Metres gained on leaving each viewpoint."""
        return np.append(np.diff(self.positions[:, 2]), 0)

    @cached_property
    def lengths(self) -> NDArray[np.float64]:
        return np.append(np.linalg.norm(np.diff(self.positions, axis=0), axis=1), 0)

    def geometry(self) -> NDArray[np.float32]:
        """(viewpoints, GEOMETRY_SIZE), each value of the order of 1."""
        count, turns, climbs = len(self.steps), self.turns, self.climbs
        number, to_go = np.arange(count), self.lengths[::-1].cumsum()[::-1]
        goal = np.where(to_go > 0, _heading(self.positions[-1] - self.positions) - self.arriving, 0)
        angles = (turns, _shifted(turns, -1), _shifted(turns, 1), turns + _shifted(turns, 1), goal)
        slopes = (np.tanh(2 * _shifted(climbs, by)) for by in (-1, 0, 1))
        scalars = [
            *(part for slope in slopes for part in (slope.clip(0), -slope.clip(None, 0))),
            np.tanh(self.positions[-1, 2] - self.positions[:, 2]),
            np.tanh(self.positions[:, 2] - self.positions[0, 2]),
            np.tanh(self.lengths / 3),
            np.tanh(_shifted(self.lengths, -1) / 3),
            np.tanh(to_go / 8),
            np.tanh([len(self.scene.links[step]) / 6 for step in self.steps]),
            number == 0,
            number == 1,
            number == count - 2,
            number == count - 1,
            number / max(count - 1, 1),
        ]
        classes = [_nearness(angle, TURN_CENTRES, math.pi / 4) for angle in angles]
        return np.column_stack([*classes, self._openings(), *scalars]).astype(np.float32)

    def oriented(self, presence: NDArray[np.float32]) -> NDArray[np.float32]:
        """Sights by compass heading, (viewpoints, 1 + headings, landmarks), as (viewpoints, landmarks, SIGHT_SIZE).

        Each landmark gets its presence, then how it shows to each side on leaving, then the same on arriving.
        """
        facing = np.hstack([self.leaving[:, None] + SIDES, self.arriving[:, None] + SIDES])
        weights = (1.5 * _nearness(facing, HEADINGS, math.pi / 3)).clip(0, 1).astype(np.float32)
        sides = (weights[..., None] * presence[:, None, 1:]).max(2)
        return np.concatenate([presence[:, :1], sides], 1).swapaxes(1, 2)

    def _openings(self) -> NDArray[np.float64]:
        """Whether one could walk on to each side. A turn is more often mentioned where there is a choice."""
        openings = np.zeros((len(self.steps), len(SIDES)))
        for at, step in enumerate(self.steps):
            ways = _heading(self.scene.positions[list(self.scene.links[step])] - self.positions[at])
            openings[at] = _nearness(ways - self.arriving[at], SIDES, math.pi / 3).max(0, initial=0)
        return openings


def _heading(offset: NDArray) -> NDArray:
    return np.arctan2(offset[..., 0], offset[..., 1])


def _wrapped(angles: NDArray) -> NDArray:
    return (angles + math.pi) % math.tau - math.pi


def _nearness(angles: NDArray, centres: NDArray, width: float) -> NDArray:
    return (1 - np.abs(_wrapped(angles[..., None] - centres)) / width).clip(0)


def _shifted(values: NDArray, by: int, fill: float = 0.0) -> NDArray:
    """At each viewpoint, the value of the next one (`by` 1), its own (0) or the previous one (-1)."""
    return np.concatenate([[fill], values, [fill]])[1 + by : 1 + by + len(values)]
