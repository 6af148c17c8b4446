"""The named objects of a house, and which of them each viewpoint sees."""

from typing import NamedTuple

import numpy as np

from tools.houses.catalogue import MODELS
from tools.houses.geometry import Box, crossings
from tools.houses.plan import STOREY, Plan, Viewpoint
from tools.houses.structure import shell

SIGHT = 5.0
SMALLEST_ANGLE = 0.1
# Where sight lines aim, as fractions of an object's box. Two must arrive: a sliver past a door is not enough.
TARGETS = np.array([(0.5, 0.5, 0.6), (0.2, 0.2, 0.9), (0.2, 0.8, 0.9), (0.8, 0.2, 0.9), (0.8, 0.8, 0.9)])
STAIR_TARGETS = np.array([(0.5, along, along + 0.08) for along in (0.05, 0.2, 0.5, 0.8, 0.95)])


class Landmark(NamedTuple):
    name: str
    room: str
    box: Box
    solid: bool


def landmarks_of(plan: Plan) -> list[Landmark]:
    landmarks = [
        Landmark(model.name, room.kind, piece.box(room.floor), model.solid)
        for room in plan.rooms
        for piece in room.pieces
        if (model := MODELS[piece.model]).name
    ]
    if plan.stairs:
        landmarks.append(Landmark("stairs", "stairs", Box(plan.stairs, 0, STOREY), solid=False))
    return landmarks


def visible_objects(plan: Plan, viewpoints: list[Viewpoint]) -> dict[str, list[str]]:
    """For each viewpoint, the sorted names of what is near, large enough to make out, and in line of sight."""
    landmarks = landmarks_of(plan)
    occluders = np.array([box.bounds for box in shell(plan)] + [item.box.bounds for item in landmarks if item.solid])
    eyes = np.array([viewpoint.position for viewpoint in viewpoints])
    seen: list[set[str]] = [set() for _ in viewpoints]
    for landmark in landmarks:
        bounds = np.array(landmark.box.bounds)
        low, high = bounds[:3], bounds[3:]
        targets = low + (high - low) * (STAIR_TARGETS if landmark.name == "stairs" else TARGETS)
        reach = min(SIGHT, (high - low).max() / SMALLEST_ANGLE)
        near = np.flatnonzero(np.linalg.norm(eyes[:, None] - targets, axis=-1).min(axis=1) <= reach)
        region = np.vstack([eyes[near], targets])
        nearby = (occluders[:, :3] <= region.max(axis=0)).all(axis=1) & (occluders[:, 3:] >= region.min(axis=0)).all(
            axis=1
        )
        others = occluders[nearby & (occluders != bounds).any(axis=1)]
        blocked = crossings(np.repeat(eyes[near], len(targets), axis=0), np.tile(targets, (len(near), 1)), others)
        arriving = (~blocked.any(axis=1)).reshape(len(near), len(targets)).sum(axis=1)
        for index in near[arriving >= 2]:
            seen[index].add(landmark.name)
    return {viewpoint.id: sorted(names) for viewpoint, names in zip(viewpoints, seen, strict=True)}
