"""Quick panoramas of a house without Blender: rays against boxes, with plain shading and furniture as patterned blocks.

They are for testing `place_photos` on buildings that it has never seen, and are not fit to show to participants.
"""

import math
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from tools.houses.geometry import Box, Point3
from tools.houses.plan import STOREY, Plan
from tools.houses.structure import shell, trim
from tools.houses.textures import SURFACES, TILE, rgb

SKY = (200, 220, 245)
SHADES = (0.82, 0.92, 1.0)  # of faces along x, y and z
BLOCK = 32  # rays are culled in squares of this many pixels


class Raycaster:
    def __init__(self, plan: Plan, floor: int = 0) -> None:
        furniture = [piece.box(room.floor) for room in plan.rooms for piece in room.pieces]
        boxes = [*shell(plan), *trim(plan), *furniture]
        self.boxes = [box for box in boxes if box.z1 > floor * STOREY - 0.1 and box.z0 < (floor + 1) * STOREY - 0.1]
        self.bounds = np.array([box.bounds for box in self.boxes], np.float32).reshape(-1, 2, 3)
        self.seed = plan.seed

    def panorama(self, position: Point3, rotation: NDArray[np.float64], width: int) -> NDArray[np.uint8]:
        """`rotation` is the camera's, as in navcore.geometry."""
        across = ((np.arange(width) + 0.5) / width - 0.5) * math.tau
        down = ((np.arange(width // 2)[:, None] + 0.5) / width - 0.25) * math.tau
        local = np.stack(np.broadcast_arrays(np.sin(across), np.tan(down), np.cos(across)), axis=-1)
        rays = (local * np.cos(down)[..., None] @ rotation.T).astype(np.float32) + 1e-7
        depth, hit, face = self._cast(np.array(position, np.float32), rays)
        pixels = np.full(rays.shape, SKY, np.float32)
        for number in np.unique(hit[hit >= 0]):
            at = np.nonzero(hit == number)
            points, axis = position + rays[at] * depth[at][:, None], face[at]
            texture = _texture(self.boxes[number], 1000 * self.seed + int(number))
            u = np.where(axis == 0, points[:, 1], points[:, 0]) / TILE * len(texture)
            v = np.where(axis == 2, points[:, 1], points[:, 2]) / TILE * len(texture)
            colours = texture[v.astype(int) % len(texture), u.astype(int) % len(texture)]
            pixels[at] = colours * np.take(SHADES, axis)[:, None]
        return np.asarray(cv2.GaussianBlur(pixels, (0, 0), 0.6).clip(0, 255), np.uint8)

    def _cast(self, origin: NDArray, rays: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        depth, hit, face = (
            np.zeros(rays.shape[:2], np.float32),
            np.full(rays.shape[:2], -1),
            np.zeros(rays.shape[:2], int),
        )
        bounds = self.bounds - origin
        furthest = np.linalg.norm(np.abs(bounds).max(axis=1), axis=1)
        grown = bounds + (furthest * 5 * BLOCK / rays.shape[1])[:, None, None] * np.array([[-1], [1]], np.float32)
        for top in range(0, rays.shape[0], BLOCK):
            middles = rays[top + BLOCK // 2, BLOCK // 2 :: BLOCK]
            for column, near in enumerate(np.isfinite(_entries(grown, middles, inside=True)[0])):
                block = np.s_[top : top + BLOCK, column * BLOCK : (column + 1) * BLOCK]
                if (numbers := np.flatnonzero(near)).size:
                    enter, slabs = _entries(bounds[numbers], rays[block].reshape(-1, 3), inside=False)
                    rows, first = np.arange(BLOCK**2), enter.argmin(axis=1)
                    depth[block] = enter[rows, first].reshape(BLOCK, BLOCK)
                    hit[block] = np.where(np.isfinite(depth[block]), numbers[first].reshape(BLOCK, BLOCK), -1)
                    face[block] = np.argmax([slab[rows, first] for slab in slabs], axis=0).reshape(BLOCK, BLOCK)
        return depth, hit, face


def _entries(bounds: NDArray, rays: NDArray, *, inside: bool) -> tuple[NDArray, list[NDArray]]:
    """(rays, boxes): how far each ray goes until it enters each box, and the same for each axis's slab."""
    ends = [[bounds[:, side, axis] / rays[:, axis, None] for side in (0, 1)] for axis in range(3)]
    slabs, exits = [np.minimum(*pair) for pair in ends], [np.maximum(*pair) for pair in ends]
    enter, leave = np.maximum(np.maximum(*slabs[:2]), slabs[2]), np.minimum(np.minimum(*exits[:2]), exits[2])
    return np.where((enter <= leave) & ((leave if inside else enter) > 0), enter, np.inf), slabs


def _texture(box: Box, seed: int) -> NDArray[np.uint8]:
    """Furniture has no material, and gets a pattern of its own. Paint is plain."""
    return _surface(box.material) if box.material else _pattern(seed)


@cache
def _surface(material: str) -> NDArray[np.uint8]:
    plain = rgb(material if material.startswith("#") else "#f0eee8")[None, None]
    return ((SURFACES[material][0]() if material in SURFACES else plain).clip(0, 1) * 255).astype(np.uint8)


@cache
def _pattern(seed: int) -> NDArray[np.uint8]:
    random = np.random.default_rng(seed)
    colour = random.uniform(60, 200, 3)
    pixels = np.full((300, 300, 3), colour, np.uint8)
    for x, y, width, height in random.integers([0, 0, 4, 4], [300, 300, 40, 40], (120, 4)):
        pixels[y : y + height, x : x + width] = (colour * random.uniform(0.4, 1.5)).clip(0, 255)
    return pixels
