"""The world has z up, in metres. Headings are radians from +y, positive to the right; elevations are positive up."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from navcore.errors import InputError

EARTH_RADIUS = 6_371_000.0


def wrap(angle: float) -> float:
    """The same angle in [-π, π): negative is a turn to the left."""
    return (angle + math.pi) % math.tau - math.pi


def bearing(origin: ArrayLike, target: ArrayLike) -> tuple[float, float]:
    """The heading, in [0, 2π), and the elevation at which `target` is seen from `origin`."""
    x, y, z = np.asarray(target) - np.asarray(origin)
    return math.atan2(x, y) % math.tau, math.atan2(z, math.hypot(x, y))


def camera_rotation(heading: float, elevation: float = 0.0, roll: float = 0.0) -> NDArray[np.float64]:
    """The rotation from a camera's frame (x right, y down, z forward) to the world. Rolling lowers its right side."""
    right = np.array([math.cos(heading), -math.sin(heading), 0.0])
    level = math.cos(elevation)
    forward = np.array([math.sin(heading) * level, math.cos(heading) * level, math.sin(elevation)])
    right = right * math.cos(roll) + np.cross(forward, right) * math.sin(roll)
    return np.column_stack([right, np.cross(forward, right), forward])


def camera_angles(rotation: ArrayLike) -> tuple[float, float, float]:
    """The heading, elevation and roll from which `camera_rotation` makes this rotation."""
    right, _, forward = np.reshape(rotation, (3, 3)).T
    heading, elevation = bearing((0, 0, 0), forward)
    level_right, level_down, _ = camera_rotation(heading, elevation).T
    return heading, elevation, math.atan2(right @ level_down, right @ level_right)


def metres_from_degrees(places: NDArray[np.float64]) -> NDArray[np.float64]:
    """For rows of longitude and latitude, the metres east and north of the first."""
    east, north = np.radians((places - places[0] + 180) % 360 - 180).T * EARTH_RADIUS
    return np.column_stack([east * math.cos(math.radians(places[0, 1])), north])


def checked_heading(heading: float) -> float:
    """Refuse what cannot be radians. The margin admits 2π rounded up to 6.29 or 6.3."""
    if not abs(heading) <= 6.3:
        raise InputError(f"heading {heading:g} is outside ±2π, so it is probably degrees; headings are radians")
    return heading
