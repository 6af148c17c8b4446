"""The speaker that needs no training: the detector's grammar, told where things seem to be."""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from navcore.scenes import Labels, Scene
from navmodels.grounding.grounder import Grounder
from navmodels.grounding.sight import HEADINGS
from navmodels.language.actions import find_actions
from navmodels.language.directions import group_of
from navmodels.language.grammar import describe
from navmodels.language.landmarks import LANDMARKS, OBJECTS, ROOMS, family
from navmodels.language.surroundings import Placed
from navmodels.progress import Progress, silent
from navmodels.routes import Route
from speaker.sights import survey

PRESENT = 0.6  # above what a label says for the rest of its family
GUESSED_RANGE = 1.8  # metres to a thing seen in a panorama
SEEN_FROM_MOST = 0.6  # of a room's viewpoints, for a labelled thing to be in that room
ATTEMPTS = 30
PLACING = ("cue:face", "move:away", "move:between", "stop:between", "stop:behind")


class GrammarSpeaker:
    """Describes routes through one scene."""

    def __init__(self, scene: Scene, grounder: Grounder, progress: Progress = silent) -> None:
        sights = survey(scene, grounder, progress)
        labels = [_labels(presence) for presence in sights[:, 0]]
        self.scene = replace(scene, labels=dict(zip(scene.viewpoints, labels, strict=True)))
        directed = [bool(sight[1:].any()) for sight in sights]
        self.knows_sides = all(directed)
        self.objects = [
            placed
            for area in _areas(scene, labels)
            for placed in (
                *_placed_by_labels(scene, labels, [step for step in area if not directed[step]]),
                *(one for step in area if directed[step] for one in _placed_by_view(scene, labels, step, sights[step])),
            )
        ]

    def candidates(self, steps: Sequence[int], heading: float, count: int, seed: int) -> list[str]:
        """Different instructions, as far as there are any. The grammar has no likeliest: the first is like the rest."""
        route, rng = Route(self.scene, steps, heading), random.Random(seed)
        texts: dict[str, None] = {}
        for _ in range(ATTEMPTS * count):
            texts[instruct(route, self.objects, rng, sides=self.knows_sides)] = None
            if len(texts) == count:
                break
        return (list(texts) * count)[:count]


def instruct(route: Route, objects: Sequence[Placed], rng: random.Random, *, sides: bool) -> str:
    """Without `sides`, the instruction does not say in which direction an object lies, which labels cannot tell."""
    for _ in range(ATTEMPTS):
        text = describe(route, objects, rng, thorough=True)
        if sides or not _places_an_object(text):
            return text
    return describe(route, (), rng, thorough=True)


def _places_an_object(text: str) -> bool:
    return any(
        direction in PLACING
        or landmark == "wall"
        or (group_of(direction) in ("side", "beside") and landmark not in (*ROOMS, "door", "archway"))
        for direction, landmark in (action.meaning for action in find_actions(text))
    )


def _labels(presence: NDArray[np.float32]) -> Labels:
    present = {name: value for name, value in zip(LANDMARKS, presence.tolist(), strict=True) if value > PRESENT}
    general = {family(name) for name in present if family(name) != name}  # "table" adds nothing to "coffee table"
    rooms = sorted((name for name in ROOMS if name in present), key=lambda name: (present[name], name not in general))
    objects = tuple(name for name in OBJECTS if name in present and name not in general and family(name) != "door")
    return Labels(rooms[-1] if rooms else "stairs" if "stairs" in present else None, objects)


def _areas(scene: Scene, labels: Sequence[Labels]) -> Iterator[list[int]]:
    """Connected viewpoints of one kind of room. A viewpoint with no room stands alone."""
    met: set[int] = set()
    for first, own in enumerate(labels):
        if first in met:
            continue
        area = [first]
        met.add(first)
        for here in area if own.room else ():
            near = [step for step in scene.links[here] if step not in met and labels[step].room == own.room]
            area.extend(near)
            met.update(near)
        yield area


def _placed_by_labels(scene: Scene, labels: Sequence[Labels], area: list[int]) -> Iterator[Placed]:
    for name in sorted({name for step in area for name in labels[step].objects}):
        viewers = [step for step in area if name in labels[step].objects]
        if len(viewers) >= SEEN_FROM_MOST * len(area):
            yield Placed(name, labels[area[0]].room or "room", scene.positions[viewers].mean(0).tolist())


def _placed_by_view(scene: Scene, labels: Sequence[Labels], step: int, sight: NDArray) -> Iterator[Placed]:
    for name in labels[step].objects:
        heading = HEADINGS[sight[1:, LANDMARKS.index(name)].argmax()]
        offset = GUESSED_RANGE * np.array([math.sin(heading), math.cos(heading), 0])
        yield Placed(name, labels[step].room or "room", (scene.positions[step] + offset).tolist())
