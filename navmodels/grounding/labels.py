"""Room and object labels as a stand-in for pixels. They say what is at a viewpoint, but not in which direction."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from navcore.scenes import Labels
from navmodels.grounding.sight import HEADINGS, Sight
from navmodels.language.landmarks import LANDMARKS, ROOMS, VAGUE, family, plural
from navmodels.language.phrases import find_phrases

RELATED = 0.5  # what a label says for the other members of its family


def labelled_sight(labels: Labels, others: Sequence[str] = ()) -> Sight:
    presence = np.zeros((1 + len(HEADINGS), len(LANDMARKS) + len(others)), np.float32)
    presence[0, : len(LANDMARKS)] = _known(labels)
    if others:
        words = {plural(word) for label in (labels.room or "", *labels.objects) for word in label.split()}
        presence[0, len(LANDMARKS) :] = [plural(name.split()[-1]) in words for name in others]
    return Sight(presence, False, labels.room is not None, bool(labels.objects))


@lru_cache(maxsize=1 << 14)
def _known(labels: Labels) -> NDArray[np.float32]:
    objects = np.max([_named(label) for label in ("", *labels.objects)], axis=0)
    objects[: len(ROOMS)] *= RELATED  # a closet among the objects is seen from here, not stood in
    return np.maximum(objects, _named(labels.room or ""))


@lru_cache(maxsize=1 << 14)
def _named(label: str) -> NDArray[np.float32]:
    """A label may name several things, as Matterport's "shelf cabinet closet" does."""
    names = {phrase.meaning for phrase in find_phrases(label.replace("_", " "))} - VAGUE
    families = {family(name) for name in names}
    return np.array(
        [name in names or name in families or RELATED * (family(name) in families) for name in LANDMARKS], "f4"
    )
