"""What lies along each way out of a viewpoint, as far as one could see, and to each side of it."""

import math

import numpy as np
from numpy.typing import NDArray

from navcore.scenes import Scene
from navmodels.grounding.sight import HEADINGS

SIGHT_RANGE = 10.0  # metres
DETOUR = 1.12  # a place is in sight if the walk to it is at most this much longer than a straight line
CONE = math.cos(math.radians(30))
SECTORS = np.radians([0, -75, 75])  # ahead, left and right
SHAPE_SIZE = 6


def look_along(scene: Scene, here: int, presence: NDArray[np.float32]) -> tuple[NDArray, NDArray]:
    """For each neighbour: the landmarks (SECTORS, columns) on the way to it, and the SHAPE_SIZE facts of that way.

    `presence` is (viewpoints, 1 + headings, columns). The last two facts are the openings to the left and the right.
    """
    near, offsets = np.array(scene.links[here], int), scene.positions - scene.positions[here]
    straight, bearings = np.linalg.norm(offsets, axis=1), np.arctan2(offsets[:, 0], offsets[:, 1])
    seen = np.flatnonzero((scene.distances[here] <= DETOUR * straight) & (straight > 0) & (straight < SIGHT_RANGE))
    sectors = bearings[near, None] + SECTORS  # (neighbours, sectors)
    within = np.cos(sectors[..., None] - bearings[seen]) > CONE  # (neighbours, sectors, seen)
    fading = within * (1 - 0.5 * straight[seen] / SIGHT_RANGE)
    from_places = (fading[..., None] * presence[seen, 0]).max(2, initial=0)
    in_view = (np.cos(sectors[..., None] - HEADINGS) > CONE)[..., None]
    from_views = [(in_view * views[..., None, :, :]).max(2) for views in (presence[here, 1:][None], presence[near, 1:])]
    # Where a panorama or a bearing says in which direction a thing lies, that counts for more than a guess from places.
    landmarks = np.maximum(0.6 * from_places, np.maximum(*from_views))
    ahead = within[:, 0]
    shape = [
        (ahead * straight[seen]).max(1, initial=0) / SIGHT_RANGE,
        np.tanh((ahead * offsets[seen, 2]).max(1, initial=0)),
        np.tanh((ahead * -offsets[seen, 2]).max(1, initial=0)),
        [len(scene.links[step]) == 1 for step in near],
        *([_opens(scene, step, bearings[step] + side) for step in near] for side in (-math.pi / 2, math.pi / 2)),
    ]
    return landmarks, np.array(shape, np.float32).T


def _opens(scene: Scene, step: int, heading: float) -> bool:
    offsets = scene.positions[list(scene.links[step])] - scene.positions[step]
    return bool((np.cos(np.arctan2(offsets[:, 0], offsets[:, 1]) - heading) > 0.7).any())
