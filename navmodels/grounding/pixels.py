"""Grounds any words in panoramas, with no training: a name shows where it beats the other things that it could be."""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from navcore.images import PanoramaSource
from navcore.panoramas import load_panorama
from navmodels.grounding.cache import cached
from navmodels.grounding.encoder import DETAILS, HALVES, WHOLE, Encoder
from navmodels.grounding.names import OBJECT_NAMES, ROOM_NAMES
from navmodels.grounding.sight import HEADINGS, Sight
from navmodels.grounding.siglip import Siglip
from navmodels.language.landmarks import LANDMARKS, OBJECTS, ROOMS, VAGUE
from navmodels.tensors import read_tensors, write_tensors
from navmodels.threads import one_thread

FIELD_OF_VIEW = math.radians(75)
ELEVATION = math.radians(-10)  # furniture stands below the camera
PROMPT = "a photo of a {}."
EVEN_ODDS = -3.5  # the score of an object that is as likely there as not
PANORAMAS_IN_MEMORY = 256  # 900 KB each
NAMES_PATH = Path(__file__).parents[1] / "weights" / "names.safetensors"
_VAGUE = [LANDMARKS.index(name) for name in VAGUE]


def cut_views(source: PanoramaSource, size: int) -> NDArray[np.uint8]:
    panorama = load_panorama(source, face_size=320)
    return np.stack([panorama.view(heading, ELEVATION, fov=FIELD_OF_VIEW, size=size) for heading in HEADINGS])


class _Seen(NamedTuple):
    regions: Tensor  # (headings, regions, width)
    any_object: Tensor  # (headings, regions, 1): the log odds of all the listed objects together
    any_room: Tensor  # (headings, 1): the same for rooms, in whole views


class PixelGrounder:
    """Embeds a panorama or a name when it is first wanted, and keeps the result in the folder `cache`."""

    def __init__(self, cache: Path | None = None, encoder: Encoder | None = None) -> None:
        self.cache, self.encoder = cache, encoder or Siglip()
        self._seen = lru_cache(PANORAMAS_IN_MEMORY)(self._see)
        self.likeness = lru_cache(1 << 11)(self._likeness)
        self.rooms = lru_cache(1 << 13)(self._rooms)
        self.objects = lru_cache(1 << 13)(self._objects)
        self.embed = lru_cache(1 << 11)(self._embed)
        self._known: dict[PanoramaSource, NDArray[np.float32]] = {}

    def matches(self, source: PanoramaSource, names: tuple[str, ...]) -> NDArray[np.float32]:
        """(headings, regions, names): the encoder's own log odds."""
        return self._log_odds(self._seen(source).regions, names).numpy()

    def _rooms(self, source: PanoramaSource, names: tuple[str, ...]) -> NDArray[np.float32]:
        """(headings, names): the log of each name's share of a view, against the listed rooms. Near 0 is sure."""
        seen = self._seen(source)
        return (self._log_odds(seen.regions[:, WHOLE], names)[:, 0] - seen.any_room).numpy()

    def _objects(self, source: PanoramaSource, names: tuple[str, ...], large: bool = False) -> NDArray[np.float32]:
        """(headings, names): about -1 for what is plainly in view, and about -10 for what is not there.

        A region counts by how well it matches the name, and by how far the name beats the listed objects there.
        A `large` thing should stand out in a whole view too.
        """
        seen = self._seen(source)
        odds = self._log_odds(seen.regions, names)
        scores = odds / 2 + (odds - seen.any_object)
        sizes = (WHOLE, HALVES, DETAILS) if large else (HALVES, DETAILS)
        return torch.stack([scores[:, size].amax(1) for size in sizes]).mean(0).numpy()

    def room_name(self, source: PanoramaSource) -> str:
        """The listed room that the panorama looks most like."""
        return ROOM_NAMES[self.rooms(source, ROOM_NAMES).mean(0).argmax()]

    @one_thread()
    def _likeness(self, name: str, others: tuple[str, ...]) -> NDArray[np.float32]:
        """(others,): the cosines between names. Unrelated ones get about 0.85, and synonyms over 0.93."""
        return (self.embed(others) @ self.embed((name,))[0]).numpy()

    def sight(self, source: PanoramaSource, others: Sequence[str] = ()) -> Sight:
        if source not in self._known:
            self._known[source] = np.hstack([self._room_presence(source), self._object_presence(source, OBJECTS)])
            self._known[source][:, _VAGUE] = 0
        unknown = [self._object_presence(source, (name,)) for name in others]
        return Sight(np.hstack([self._known[source], *unknown]), True, True, True)

    def _object_presence(self, source: PanoramaSource, names: tuple[str, ...]) -> NDArray[np.float32]:
        towards = 1 / (1 + np.exp(EVEN_ODDS - self.objects(source, names)))
        return np.vstack([towards.max(0), towards])

    def _room_presence(self, source: PanoramaSource) -> NDArray[np.float32]:
        """A room is here if many views show it. One view of it may be through a door."""
        towards = np.exp(self.rooms(source, ROOMS) - self.rooms(source, ROOM_NAMES).max(1, keepdims=True)).clip(0, 1)
        return np.vstack([np.sort(towards, 0)[len(HEADINGS) // 2 :].mean(0), towards])

    @one_thread()
    def _log_odds(self, regions: Tensor, names: tuple[str, ...]) -> Tensor:
        return self.encoder.scale * (regions @ self.embed(names).T) + self.encoder.bias

    def _see(self, source: PanoramaSource) -> _Seen:
        encoder = self.encoder
        key = repr((encoder.name, "regions", source.fingerprint(), len(HEADINGS), FIELD_OF_VIEW, ELEVATION))
        stored = cached(self.cache, key, lambda: encoder.embed_views(cut_views(source, encoder.view_size)))
        regions = torch.from_numpy(stored.astype(np.float32))
        with one_thread():
            return _Seen(
                regions,
                self._log_odds(regions, OBJECT_NAMES).logsumexp(-1, keepdim=True),
                self._log_odds(regions[:, WHOLE], ROOM_NAMES).logsumexp(-1),
            )

    def _embed(self, names: tuple[str, ...]) -> Tensor:
        """(names, width)."""
        return torch.from_numpy(np.stack([self._embed_name(name) for name in names]).astype(np.float32))

    def _embed_name(self, name: str) -> NDArray[np.float16]:
        text = PROMPT.format(name)
        if text in self._listed:
            return self._listed[text]
        return cached(self.cache, repr((self.encoder.name, "text", text)), lambda: self.encoder.embed_text(text))

    @cached_property
    def _listed(self) -> dict[str, NDArray[np.float16]]:
        """The listed names come embedded, which spares every first run 20 seconds."""
        tensors, header = read_tensors(NAMES_PATH)
        if header["encoder"] != self.encoder.name:
            return {}
        return dict(zip(header["texts"], tensors["embeddings"].numpy(), strict=True))


def write_listed_names(encoder: Encoder, path: Path = NAMES_PATH) -> None:
    texts = [PROMPT.format(name) for name in dict.fromkeys((*ROOM_NAMES, *OBJECT_NAMES, *LANDMARKS))]
    embeddings = torch.from_numpy(np.stack([encoder.embed_text(text) for text in texts])).half()
    write_tensors(path, {"embeddings": embeddings}, {"encoder": encoder.name, "texts": texts})
