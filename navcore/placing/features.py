"""What matching needs of one photo: RootSIFT features (Arandjelović and Zisserman 2012), and its floor from above."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from navcore.images import PanoramaSource
from navcore.panoramas import Pixels, load_panorama
from navcore.placing.levelling import levelled

WIDTH = 2048
MAX_FEATURES = 3000
BAND = slice(WIDTH // 12, WIDTH * 5 // 12)  # 60° above to 60° below the horizon; the poles are too distorted to match
WRAP = 48  # pixels repeated at each side, so that features on the seam are whole
FLOOR_REACH = 3.2  # of the view from above, in camera heights
FLOOR_SIZE = 384


@dataclass(frozen=True, eq=False)
class Features:
    headings: NDArray[np.floating]  # (features,), from the photo's centre
    elevations: NDArray[np.floating]
    sizes: NDArray[np.floating]
    descriptors: NDArray[np.uint8]  # (features, 128), of length 512
    floor: Pixels  # (FLOOR_SIZE, FLOOR_SIZE, 3), with the photo's centre at the top


def extract(source: PanoramaSource) -> Features:
    panorama = levelled(load_panorama(source, round(WIDTH / math.pi)))
    grey = cv2.cvtColor(panorama.unrolled(WIDTH)[BAND], cv2.COLOR_RGB2GRAY)
    grey = np.pad(grey, ((0, 0), (WRAP, WRAP)), "wrap")
    sift = cv2.SIFT.create(contrastThreshold=0.012, edgeThreshold=12, enable_precise_upscale=True)
    unique = {(*point.pt, point.size): point for point in sift.detect(grey) if 0 <= point.pt[0] - WRAP < WIDTH}
    # Large features survive a step of two metres better than the fine ones in foliage or carpet do.
    points = sorted(unique.values(), key=lambda point: -point.response * point.size)[:MAX_FEATURES]
    for point in points:
        point.angle = 0  # the photo is level, and descriptors that do not turn tell more things apart
    kept, found = sift.compute(grey, points) if points else ([], np.ones((0, 128), np.float32))
    descriptors = np.sqrt(found / np.maximum(found.sum(axis=1, keepdims=True), 1e-6))
    columns, rows, sizes = np.array([(*point.pt, point.size) for point in kept], np.float32).reshape(-1, 3).T
    down = np.array([[1.0, 0, 0], [0, -1, 0], [0, 0, -1]])
    floor = panorama.project(down, 2 * math.atan(FLOOR_REACH), 2 * FLOOR_SIZE)
    return Features(
        headings=((columns - WRAP + 0.5) / WIDTH - 0.5) * math.tau,
        elevations=(0.25 - (rows + BAND.start + 0.5) / WIDTH) * math.tau,
        sizes=sizes,
        descriptors=(descriptors * 512).clip(0, 255).round().astype(np.uint8),
        floor=np.asarray(cv2.resize(floor, (FLOOR_SIZE, FLOOR_SIZE), interpolation=cv2.INTER_AREA), np.uint8),
    )
