"""Rooms, objects and sides, against a scene's labels. They have gaps, so what counts is a label for something else."""

import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from detector.checks.objection import Objection
from detector.claims import Claim
from detector.reading import Reading
from navcore.scenes import Labels, Scene
from navmodels.grounding.labels import meanings_of, objects_of
from navmodels.language.directions import opposite
from navmodels.language.landmarks import HOMES, ROOMS, TAKEN_FOR, VAGUE, family
from navmodels.routes import Route

# How far a label bears a room out: its own name is 1.
MISTAKABLE, FURNISHED, OTHER = 0.3, 0.045, 0.02
# And how far a place with no labels does: for a room that the scene's labels never name, and for one that they do.
UNLABELLED, OVERLOOKED = 0.09, 0.055
# How much a viewpoint counts at 0, 1 and 2 steps off the route: for a room that is entered, and for one that is seen.
ENTERED, SEEN = (1.0, 0.35, 0.08), (1.0, 0.9, 0.4)
EVEN_SUPPORT = 0.07
# Any stretch of floor may be called one of these.
LOOSE_ROOMS = {"hallway": 0.09, "entryway": 0.2, "closet": 0.04, "pantry": 0.1, "lounge": 0.1}
OUTDOORS = 0.12  # the support for a porch that is not entered, since it shows through windows


def check(claim: Claim, reading: Reading) -> Objection | None:
    if claim.kind == "side":
        return _side(claim, reading)
    if claim.phrase.meaning in VAGUE:
        return None
    if claim.kind == "room" and claim.phrase.meaning in ROOMS:
        return _room(claim, reading)
    return _object(claim, reading) if claim.kind == "object" else None


def _room(claim: Claim, reading: Reading) -> Objection | None:
    room, nearness, counts = claim.phrase.meaning, reading.nearness(claim), ENTERED if claim.inside else SEEN
    around = [(nearness[at] * counts[off], labels) for at, off, labels in _around(reading.route)]
    support = max(weight * _bears_out(labels, room) for weight, labels in around)
    unlabelled = sum(weight for weight, labels in around if not _rooms(labels)) / sum(weight for weight, _ in around)
    # Labels that name such a room elsewhere in the scene would probably have named it here.
    support += unlabelled * (OVERLOOKED if family(room) in _labelled_rooms(reading.route.scene) else UNLABELLED)
    if family(room) == "porch" and not claim.inside:
        support = max(support, OUTDOORS)
    if support >= MISTAKABLE or not _labelled_rooms(reading.route.scene):
        return None
    return Objection("labels", math.log(EVEN_SUPPORT / max(support, LOOSE_ROOMS.get(room, OTHER))))


@lru_cache(maxsize=1 << 16)
def _bears_out(labels: Labels, room: str) -> float:
    named = _rooms(labels)
    if any(family(name) == family(room) for name in named):
        return 1.0
    if named & TAKEN_FOR.get(room, set()):
        return MISTAKABLE
    furnished = any(HOMES.get(name, [""])[0] == room or name == room for name in _objects(labels))
    return FURNISHED if furnished else 0.0


@lru_cache(maxsize=128)
def _labelled_rooms(scene: Scene) -> set[str]:
    return {family(name) for labels in scene.labels.values() for name in _rooms(labels)}


def _rooms(labels: Labels) -> frozenset[str]:
    return meanings_of(labels.room or "")


def _object(claim: Claim, reading: Reading) -> Objection | None:
    """A missing label counts for little, unless the rooms here are all known and none is a place for such a thing."""
    name, nearness = claim.phrase.meaning, reading.nearness(claim)
    here = [labels for at, off, labels in _around(reading.route) if nearness[at] > 0.5 and off < 2]
    if family(name) in ("door", "stairs") or not any(map(objects_of, here)):
        return None
    if any(family(other) == family(name) for labels in here for other in _objects(labels)):
        return None
    rooms = [_rooms(labels) for labels in here]
    homes = {family(room) for room in HOMES.get(name, ())}
    is_out_of_place = homes and all(rooms) and not any(family(room) in homes for named in rooms for room in named)
    return Objection("labels", 0.5 if is_out_of_place else -3.5)


def _side(claim: Claim, reading: Reading) -> Objection | None:
    """Bearings that put the thing on the other side, and never on this one."""
    route, nearness, name = reading.route, reading.nearness(claim), family(reading.actions[claim.number].meaning[1])
    hand = 1 if claim.phrase.meaning == "side:right" else -1
    sides = [
        hand * math.sin(sighting.heading - facing)
        for at in np.flatnonzero(nearness > 0.3)
        for sighting in route.scene.labels.get(route.viewpoints[at], Labels()).sightings
        if name in map(family, meanings_of(sighting.object))
        for facing in (route.arriving[at], route.leaving[at])
    ]
    if not sides or max(sides) > -0.3:
        return None
    return Objection("labels", 0.5 if name in HOMES else -1.0, opposite(claim.phrase.meaning))


def _objects(labels: Labels) -> Iterator[str]:
    return (name for label in objects_of(labels) for name in meanings_of(label))


@lru_cache(maxsize=256)
def _around(route: Route) -> list[tuple[int, int, Labels]]:
    """For each viewpoint of the route, the labels that are 0, 1 and 2 steps from it."""
    scene, found = route.scene, []
    for at, step in enumerate(route.steps):
        beside = set(scene.links[step])
        beyond = {far for near in beside for far in scene.links[near]} - beside - {step}
        for off, steps in enumerate(({step}, beside, beyond)):
            found += [(at, off, scene.labels.get(scene.viewpoints[other], Labels())) for other in steps]
    return found
