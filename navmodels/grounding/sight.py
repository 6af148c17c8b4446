"""The one form that all evidence takes, so that the same weights serve pixels and labels."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

HEADINGS = np.arange(8) * math.tau / 8


class Sight(NamedTuple):
    """Columns are the known landmarks in order, then any others asked for. Values run from 0 to 1."""

    presence: NDArray[np.float32]  # (1 + headings, landmarks): at the viewpoint as a whole, then towards each heading
    has_pixels: bool = False
    has_room: bool = False  # whether there is any evidence about rooms
    has_objects: bool = False
