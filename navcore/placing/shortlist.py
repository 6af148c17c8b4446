"""Which photos are worth matching: those with the most alike bags of visual words (Sivic and Zisserman 2003)."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from navcore.placing.features import Features

WORDS = 8192


def likeness(photos: Sequence[Features]) -> NDArray[np.float32]:
    """(photos, photos): tf-idf cosines. The words are a random sample of the photos' own descriptors."""
    random = np.random.default_rng(0)
    share = -(-WORDS // len(photos))
    words = np.vstack([random.permutation(photo.descriptors)[:share] for photo in photos]).astype(np.float32)
    seen = np.zeros((len(photos), len(words)), np.float32)
    for row, photo in zip(seen, photos, strict=True):
        if len(photo.descriptors):
            row[(photo.descriptors.astype(np.float32) @ words.T).argmax(axis=1)] = 1
    seen *= np.log((len(photos) + 1) / np.maximum(seen.sum(axis=0), 1))
    seen /= np.maximum(np.linalg.norm(seen, axis=1, keepdims=True), 1e-6)
    return seen @ seen.T
