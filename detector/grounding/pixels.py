"""Grounds landmarks in panoramas with CLIP."""

import math
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from detector.grounding.cache import cached
from detector.grounding.clip import CLIP_MODEL, VIEW_SIZE, Clip
from detector.grounding.sight import HEADINGS, Sight
from detector.language.landmarks import LANDMARKS, ROOMS, VAGUE
from navcore.images import PanoramaSource
from navcore.panoramas import load_panorama

FIELD_OF_VIEW = math.radians(75)
ELEVATION = math.radians(-12)  # furniture stands below the camera
PROMPTS = ("a photo of a {}.", "a {} in a house.", "there is a {} in the room.")


def cut_views(source: PanoramaSource) -> NDArray[np.uint8]:
    panorama = load_panorama(source, face_size=320)
    return np.stack([panorama.view(heading, ELEVATION, fov=FIELD_OF_VIEW, size=VIEW_SIZE) for heading in HEADINGS])


class PixelGrounder:
    """Embeds a panorama or a name when it is first wanted, and keeps the result in `cache`."""

    def __init__(self, cache: Path | None = None) -> None:
        self.cache, self.clip = cache, Clip()
        self._views: dict[PanoramaSource, NDArray[np.float32]] = {}
        self._names: dict[str, NDArray[np.float32]] = {}

    def sight(self, source: PanoramaSource, others: Sequence[str] = ()) -> Sight:
        if source not in self._views:
            key = repr((CLIP_MODEL, source.fingerprint(), len(HEADINGS), FIELD_OF_VIEW, ELEVATION))
            self._views[source] = cached(self.cache, key, lambda: self.clip.embed_views(cut_views(source)))
        for name in others:
            if name not in self._names:
                self._names[name] = self._embed_names([name])
        names = np.concatenate([self._known, *(self._names[name] for name in others)])
        logits = 100 * self._views[source] @ names.T
        odds = np.exp(logits - logits.max())
        rooms = len(ROOMS)
        share = odds / odds[:, rooms : len(LANDMARKS)].sum(1, keepdims=True)
        share[:, :rooms] = odds[:, :rooms] / odds[:, :rooms].sum(1, keepdims=True)
        towards = share / (share + 0.04)
        presence = np.vstack([towards.max(0), towards])
        presence[0, :rooms] = share[:, :rooms].mean(0) / share[:, :rooms].mean(0).max()
        presence[:, [LANDMARKS.index(name) for name in VAGUE]] = 0
        return Sight(presence, True, True, True)

    @cached_property
    def _known(self) -> NDArray[np.float32]:
        return self._embed_names(LANDMARKS)

    def _embed_names(self, names: Sequence[str]) -> NDArray[np.float32]:
        texts = [prompt.format(name) for name in names for prompt in PROMPTS]

        def embed() -> NDArray[np.float32]:
            mean = self.clip.embed_texts(texts).reshape(len(names), len(PROMPTS), -1).mean(1)
            return mean / np.linalg.norm(mean, axis=1, keepdims=True)

        return cached(self.cache, repr((CLIP_MODEL, texts)), embed)
