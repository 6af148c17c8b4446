"""What grounding needs of a model that embeds pictures and text in one space."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from navcore.errors import InputError

# A view's regions: the whole of it, then 3 × 3 windows of half its width, then 5 × 5 windows of under a third.
WHOLE, HALVES, DETAILS = slice(0, 1), slice(1, 10), slice(10, 35)


class EncoderUnavailable(InputError):
    """No task with pixels can be judged, so this ends a batch where other errors skip one task."""


class Encoder(Protocol):
    """Embeddings have unit length. `scale` × cosine + `bias` is the log odds that a text is a region's caption."""

    name: str  # keys the cache of embeddings
    view_size: int
    scale: float
    bias: float

    def embed_views(self, views: NDArray[np.uint8]) -> NDArray[np.float32]:
        """(views, view_size, view_size, 3) RGB to (views, regions, width)."""

    def embed_text(self, text: str) -> NDArray[np.float32]:
        """(width,)."""
