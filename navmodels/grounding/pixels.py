"""Grounds landmarks in panoramas with CLIP."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from navcore.images import PanoramaSource
from navcore.panoramas import load_panorama
from navmodels.grounding.cache import cached
from navmodels.grounding.clip import CLIP_MODEL, VIEW_SIZE, Clip
from navmodels.grounding.probe import Probe
from navmodels.grounding.sight import HEADINGS, Sight
from navmodels.language.landmarks import LANDMARKS, VAGUE
from navmodels.threads import one_thread

FIELD_OF_VIEW = math.radians(75)
ELEVATION = math.radians(-12)  # furniture stands below the camera
PROMPTS = ("a photo of a {}.", "a {} in a house.", "there is a {} in the room.")
PANORAMAS_IN_MEMORY = 256  # 400 KB each
_VAGUE = [LANDMARKS.index(name) for name in VAGUE]


def cut_views(source: PanoramaSource) -> NDArray[np.uint8]:
    panorama = load_panorama(source, face_size=320)
    return np.stack([panorama.view(heading, ELEVATION, fov=FIELD_OF_VIEW, size=VIEW_SIZE) for heading in HEADINGS])


class PixelGrounder:
    """Embeds a panorama or a name when it is first wanted, and keeps the result in the folder `cache`."""

    def __init__(self, cache: Path | None = None) -> None:
        self.cache, self.clip = cache, Clip()
        self.embed_panorama = lru_cache(PANORAMAS_IN_MEMORY)(self._embed_panorama)
        self.embed_names = lru_cache(None)(self._embed_names)
        self._known: dict[PanoramaSource, NDArray[np.float32]] = {}

    @cached_property
    def probe(self) -> Probe:
        return Probe.load()

    def sight(self, source: PanoramaSource, others: Sequence[str] = ()) -> Sight:
        if source not in self._known:
            self._known[source] = self._presence(self.probe, source, ())
            self._known[source][:, _VAGUE] = 0
        presence = self._known[source]
        if others:
            presence = np.hstack([presence, self._presence(self.probe.plain, source, others)[:, len(LANDMARKS) :]])
        return Sight(presence, True, True, True)

    def _presence(self, score: Callable[..., torch.Tensor], source: PanoramaSource, others: Sequence[str]) -> NDArray:
        views, names = self.embed_panorama(source), [LANDMARKS, *((name,) for name in others)]
        texts = [self.embed_names(group) for group in names]
        with one_thread():
            return score(views[None].float(), torch.cat(texts))[0].sigmoid().numpy()

    def _embed_panorama(self, source: PanoramaSource) -> torch.Tensor:
        """(headings, 1 + patches, width), in float16."""
        key = repr((CLIP_MODEL, "patches", source.fingerprint(), len(HEADINGS), FIELD_OF_VIEW, ELEVATION))
        return torch.from_numpy(cached(self.cache, key, lambda: self.clip.embed_views(cut_views(source))))

    def _embed_names(self, names: tuple[str, ...]) -> torch.Tensor:
        texts = [prompt.format(name) for name in names for prompt in PROMPTS]
        each = torch.from_numpy(
            cached(self.cache, repr((CLIP_MODEL, "texts", texts)), lambda: self.clip.embed_texts(texts))
        )
        return torch.nn.functional.normalize(each.float().view(len(names), len(PROMPTS), -1).mean(1), dim=-1)
