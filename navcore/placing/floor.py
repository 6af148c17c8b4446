"""What the floor tells about two photos whose bearings are known. Seen from above and turned to the line between the
cameras, both show the same floor, shifted by their distance. Lengths here are in camera heights."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from navcore.panoramas import Pixels
from navcore.placing.features import FLOOR_REACH, FLOOR_SIZE

PIXEL = 2 * FLOOR_REACH / FLOOR_SIZE
TRIPOD = 0.3  # the patch under the camera, which looks the same in every photo
SHIFTS = np.arange(round(0.25 / PIXEL), round(3.6 / PIXEL))

_RADIUS = np.hypot(*(np.mgrid[:FLOOR_SIZE, :FLOOR_SIZE] - (FLOOR_SIZE - 1) / 2)).astype(np.float32) * PIXEL
_TRUST = (_RADIUS > TRIPOD) * np.clip(1 - (_RADIUS / FLOOR_REACH) ** 2, 0, 1) ** 2


def aligned(floors: tuple[Pixels, Pixels], bearings: tuple[float, float]) -> list[NDArray[np.float32]]:
    """Both views, turned so that the way from the first camera to the second is straight up."""
    centre, size = ((FLOOR_SIZE - 1) / 2,) * 2, (FLOOR_SIZE, FLOOR_SIZE)
    turns = (cv2.getRotationMatrix2D(centre, math.degrees(a), 1) for a in (bearings[0], bearings[1] + math.pi))
    return [cv2.warpAffine(floor, turn, size).astype(np.float32) for floor, turn in zip(floors, turns, strict=True)]


def distance_scores(views: list[NDArray[np.float32]]) -> NDArray[np.float64]:
    """For each of SHIFTS, by how many standard deviations the floors correlate better than at most shifts."""
    first, second = (_edges(view) for view in views)
    products = first @ second.T  # every row with every row
    energy = np.outer((first**2).sum(axis=1), (second**2).sum(axis=1))
    scores = np.array([np.trace(products, shift) / math.sqrt(np.trace(energy, shift) + 1e-6) for shift in SHIFTS])
    return scores / (1.48 * np.median(np.abs(scores)) + 1e-6)


def _edges(view: NDArray[np.float32]) -> NDArray[np.float32]:
    """Those across the way: one along it matches at every distance. Faint grain counts nearly as much as a rug."""
    slope = cv2.Sobel(cv2.GaussianBlur(cv2.cvtColor(view, cv2.COLOR_RGB2GRAY), (0, 0), 1.0), cv2.CV_32F, 0, 1)
    slope = cv2.subtract(slope, cv2.GaussianBlur(slope, (0, 0), 4))
    return slope / np.sqrt(cv2.GaussianBlur(slope**2, (0, 0), 5) + 4) * _TRUST


def obstruction(views: list[NDArray[np.float32]], distance: float) -> float:
    """How unlike the strip of floor between the cameras looks from its two ends, as a log ratio of brightness.
    Whatever stands on that strip hides one part of it from the first camera, and another from the second."""
    shift, centre, half = round(distance / PIXEL), FLOOR_SIZE // 2, round(0.08 / PIXEL)
    skip = min(round(TRIPOD / PIXEL), shift // 3)
    if shift >= centre:
        return math.inf
    rows, columns = np.arange(centre - shift + skip, centre - skip), slice(centre - half, centre + half)
    ratio = np.log((views[0][rows, columns] + 16) / (views[1][rows + shift, columns] + 16))
    ratio -= np.median(ratio, axis=(0, 1))  # each photo has its own exposure and white balance
    return float(np.abs(cv2.blur(ratio, (half, 2 * half))).max())
