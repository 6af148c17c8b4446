"""What is at each viewpoint, in the detector's terms."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from navcore.scenes import Labels, Scene
from navmodels.grounding.grounder import Grounder
from navmodels.grounding.labels import labelled_sight
from navmodels.grounding.sight import Sight
from navmodels.language.landmarks import LANDMARKS, ROOMS
from navmodels.progress import Progress, silent


class Observer(Grounder):
    """Uses a viewpoint's panorama and its labels together, where it has both."""

    def sight(self, scene: Scene, viewpoint: str, others: Sequence[str] = ()) -> Sight:
        return with_labels(super().sight(scene, viewpoint, others), scene.labels.get(viewpoint, Labels()), others)


def with_labels(sight: Sight, labels: Labels, others: Sequence[str] = ()) -> Sight:
    """Labels name the room, where there are any, and rule out objects. Only pixels and bearings say where."""
    presence, labelled = sight.presence.copy(), labelled_sight(labels, others)
    if labelled.has_room:
        presence[0, : len(ROOMS)] = labelled.presence[0, : len(ROOMS)]
    if labelled.has_objects:
        presence[:, len(ROOMS) :] *= labelled.presence[0, len(ROOMS) :] > 0
    return sight._replace(presence=presence)


def survey(scene: Scene, grounder: Grounder, progress: Progress = silent) -> NDArray[np.float32]:
    """(viewpoints, 1 + headings, LANDMARKS): every viewpoint's sight."""
    sights = []
    for done, viewpoint in enumerate(scene.viewpoints, 1):
        sights.append(grounder.sight(scene, viewpoint))
        if sights[-1].has_pixels and scene.panoramas:
            progress(f"Looking at {scene.name}", done, len(scene.viewpoints))
    return np.stack([sight.presence for sight in sights])


def in_columns(presence: NDArray[np.float32], landmarks: Sequence[str]) -> NDArray[np.float32]:
    """Reorder the last axis for a model's own list of landmarks, so that a changed lexicon spoils no checkpoint."""
    if tuple(landmarks) == LANDMARKS:
        return presence
    padded = np.concatenate([presence, np.zeros_like(presence[..., :1])], axis=-1)
    return padded[..., [LANDMARKS.index(name) if name in LANDMARKS else -1 for name in landmarks]]
