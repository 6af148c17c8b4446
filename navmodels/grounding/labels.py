"""Room and object labels as a stand-in for pixels. Only those with bearings say in which direction."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from navcore.scenes import Labels
from navmodels.grounding.sight import HEADINGS, Sight
from navmodels.language.landmarks import LANDMARKS, ROOMS, VAGUE, family, plural
from navmodels.language.phrases import find_phrases

RELATED = 0.5  # what a label says for the other members of its family
HALF_VIEW = 0.6  # radians to each side of a heading, within which a sighting shows


def labelled_sight(labels: Labels, others: Sequence[str] = ()) -> Sight:
    presence = np.zeros((1 + len(HEADINGS), len(LANDMARKS) + len(others)), np.float32)
    presence[:, : len(LANDMARKS)] = _known(labels)
    if others:
        words = {plural(word) for label in (labels.room or "", *objects_of(labels)) for word in label.split()}
        presence[0, len(LANDMARKS) :] = [plural(name.split()[-1]) in words for name in others]
    return Sight(presence, False, labels.room is not None, bool(objects_of(labels)))


def objects_of(labels: Labels) -> tuple[str, ...]:
    return (*labels.objects, *(sighting.object for sighting in labels.sightings))


@lru_cache(maxsize=1 << 14)
def _known(labels: Labels) -> NDArray[np.float16]:
    presence = np.zeros((1 + len(HEADINGS), len(LANDMARKS)), np.float16)
    presence[0] = np.max([_named(label) for label in ("", *objects_of(labels))], axis=0)
    for sighting in labels.sightings:
        in_view = np.cos(HEADINGS - sighting.heading) > np.cos(HALF_VIEW)
        presence[1:] = np.maximum(presence[1:], np.outer(in_view, _named(sighting.object)))
    presence[:, : len(ROOMS)] *= RELATED  # a closet among the objects is seen from here, not stood in
    presence[0] = np.maximum(presence[0], _named(labels.room or ""))
    return presence


@lru_cache(maxsize=1 << 14)
def _named(label: str) -> NDArray[np.float32]:
    names = meanings_of(label)
    families = {family(name) for name in names}
    return np.array(
        [name in names or name in families or RELATED * (family(name) in families) for name in LANDMARKS], "f4"
    )


@lru_cache(maxsize=1 << 14)
def meanings_of(label: str) -> frozenset[str]:
    """The known landmarks in a label. It may name several, as Matterport's "shelf cabinet closet" does."""
    return frozenset(p.meaning for p in find_phrases(label.replace("_", " ")) if p.kind != "direction") - VAGUE
