"""Axis-aligned rectangles and boxes, and which segments pass through them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Point = tuple[float, float]
Point3 = tuple[float, float, float]


class Rect(NamedTuple):
    x0: float
    y0: float
    x1: float
    y1: float

    @classmethod
    def around(cls, x: float, y: float, width: float, depth: float) -> "Rect":
        return cls(x - width / 2, y - depth / 2, x + width / 2, y + depth / 2)

    @classmethod
    def enclosing(cls, rects: Iterable["Rect"]) -> "Rect":
        x0, y0, x1, y1 = zip(*rects, strict=True)
        return cls(min(x0), min(y0), max(x1), max(y1))

    @property
    def centre(self) -> Point:
        return (self.x0 + self.x1) / 2, (self.y0 + self.y1) / 2

    @property
    def area(self) -> float:
        return (self.x1 - self.x0) * (self.y1 - self.y0)

    def span(self, axis: int) -> tuple[float, float]:
        return self[axis], self[axis + 2]

    def grown(self, margin: float) -> "Rect":
        return Rect(self.x0 - margin, self.y0 - margin, self.x1 + margin, self.y1 + margin)

    def contains(self, x: float, y: float) -> bool:
        return self.x0 <= x <= self.x1 and self.y0 <= y <= self.y1

    def encloses(self, other: "Rect") -> bool:
        loose = self.grown(1e-6)
        return loose.contains(other.x0, other.y0) and loose.contains(other.x1, other.y1)

    def overlaps(self, other: "Rect") -> bool:
        """Whether the two share some area; touching does not count."""
        tight = other.grown(-1e-6)
        return self.x0 < tight.x1 and tight.x0 < self.x1 and self.y0 < tight.y1 and tight.y0 < self.y1

    def without(self, hole: "Rect") -> list["Rect"]:
        if not self.overlaps(hole):
            return [self]
        x0, x1 = max(self.x0, hole.x0), min(self.x1, hole.x1)
        parts = (
            Rect(self.x0, self.y0, x0, self.y1),
            Rect(x1, self.y0, self.x1, self.y1),
            Rect(x0, self.y0, x1, hole.y0),
            Rect(x0, hole.y1, x1, self.y1),
        )
        return [part for part in parts if part.x1 - part.x0 > 1e-6 and part.y1 - part.y0 > 1e-6]


class Box(NamedTuple):
    """A rectangle with a height. `rise` lifts its north end, which makes a handrail."""

    rect: Rect
    z0: float
    z1: float
    material: str = ""
    rise: float = 0

    @property
    def bounds(self) -> tuple[float, ...]:
        return self.rect.x0, self.rect.y0, self.z0, self.rect.x1, self.rect.y1, self.z1


def gaps(low: float, high: float, taken: Iterable[tuple[float, float]]) -> list[tuple[float, float]]:
    """The parts of [low, high] that no taken interval covers."""
    free = []
    for start, end in [*sorted(taken), (high, high)]:
        if min(start, high) > low + 1e-6:
            free.append((low, min(start, high)))
        low = max(low, end)
    return free


def crossings(starts: ArrayLike, ends: ArrayLike, bounds: ArrayLike) -> NDArray[np.bool_]:
    """Whether each segment meets each box (low corner, then high corner), in any dimension: [segments, boxes]."""
    start, end = np.atleast_2d(starts)[:, None], np.atleast_2d(ends)[:, None]
    dimensions = start.shape[-1]
    boxes = np.asarray(bounds, dtype=float).reshape(-1, 2 * dimensions)
    step = np.where(end == start, 1e-12, end - start)
    low, high = (boxes[:, :dimensions] - start) / step, (boxes[:, dimensions:] - start) / step
    enter, leave = np.minimum(low, high).max(axis=-1), np.maximum(low, high).min(axis=-1)
    return np.asarray(np.maximum(enter, 0) <= np.minimum(leave, 1))
