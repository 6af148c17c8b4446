"""What can be said of a route with little risk of being wrong."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from navcore.geometry import wrap
from navcore.scenes import Labels
from navmodels.grounding.grounder import Grounder
from navmodels.grounding.labels import labelled_sight
from navmodels.grounding.sight import HEADINGS
from navmodels.language.landmarks import LANDMARKS, OBJECTS, ROOMS, VAGUE, family
from navmodels.routes import Route
from speaker.sights import with_labels

SURE, GLIMPSED = 0.96, 0.5  # of an object's presence in a view
SURE_ROOM = 0.88
# Too common to tell one place from another, too small to notice, or too easily seen where it is not.
_NO_LANDMARKS = {
    *VAGUE,
    "window",
    "landing",
    "railing",
    "pillow",
    "towel",
    "curtain",
    "candle",
    "sign",
    "shelf",
    "coat rack",
}
_OBJECTS = [LANDMARKS.index(name) for name in OBJECTS if name not in _NO_LANDMARKS and family(name) != "door"]
_ROOMS = [LANDMARKS.index(name) for name in ROOMS if name not in VAGUE]
_CALLED_BY_FAMILY = ("table", "chair", "bed", "cabinet", "stove", "plant", "lamp", "exercise equipment")


class Thing(NamedTuple):
    name: str
    angle: float  # from the way that the walker faces, positive to the right


class Facts:
    """`at` numbers the route's viewpoints. Only landmarks that the audience `knows` are given."""

    def __init__(self, route: Route, grounder: Grounder, knows: Callable[[str], bool]) -> None:
        self.route, self.knows, self.last = route, knows, len(route.steps) - 1
        self._presence = np.stack([self._seen(grounder, viewpoint) for viewpoint in route.viewpoints])
        self.rooms = [self._room(presence[0]) for presence in self._presence]

    def ahead(self, at: int) -> list[Thing]:
        """What one walks straight towards on leaving a viewpoint. It is still in sight at the next."""
        things = self._things(at, self.route.leaving[at], SURE)
        later = {t.name for t in self._things(at + 1, self.route.leaving[at], GLIMPSED) if abs(t.angle) < math.pi / 3}
        return [thing for thing in things if abs(thing.angle) < math.radians(20) and thing.name in later]

    def passed(self, at: int) -> list[Thing]:
        """What lies to one side on leaving a viewpoint, and beside or behind on that side at the next."""
        facing = self.route.leaving[at]
        before = [t for t in self._things(at, facing, SURE) if math.radians(20) < abs(t.angle) < math.radians(100)]
        return [
            thing
            for thing in self._things(at + 1, facing, SURE)
            if math.radians(75) < abs(thing.angle) < math.radians(160)
            and any(other.name == thing.name and other.angle * thing.angle > 0 for other in before)
        ]

    def at_goal(self) -> list[Thing]:
        """What is plain to see from the goal, and no plainer a step earlier."""
        strength = self._presence[:, 1:].sum(1)
        nearer = {_called(n) for n in _OBJECTS if strength[-1, n] >= strength[max(self.last - 1, 0), n]}
        return [t for t in self._things(self.last, self.route.arriving[-1], SURE) if t.name in nearer]

    def furniture(self, at: int) -> list[str]:
        """For labels without bearings: what is listed here and all around in this room, and so is probably in it."""
        scene, labels = self.route.scene, self.route.scene.labels.get(self.route.viewpoints[at], Labels())
        around = [scene.labels.get(name, Labels()) for name in scene.neighbours(self.route.viewpoints[at])]
        within = [other for other in around if other.room == labels.room]
        if not labels.room or not within or self._presence[at, 1:].any():
            return []
        everywhere = np.min([labelled_sight(one).presence[0] for one in (labels, *within)], 0)
        return list(filter(self.knows, dict.fromkeys(_called(n) for n in _OBJECTS if everywhere[n] >= SURE)))

    def _things(self, at: int, facing: float, least: float) -> list[Thing]:
        """The surest first. Each lies at the middle of the views that show it, unless they disagree about where."""
        towards, things = self._presence[at, 1:], dict[str, Thing]()
        for column in sorted(_OBJECTS, key=lambda column: -towards[:, column].max()):
            if towards[:, column].max() < least:
                break
            middle = (towards[:, column] ** 4) @ np.exp(1j * HEADINGS) / (towards[:, column] ** 4).sum()
            if abs(middle) > 0.7 and self.knows(name := _called(column)):
                things.setdefault(name, Thing(name, wrap(float(np.angle(middle)) - facing)))
        return list(things.values())

    def _seen(self, grounder: Grounder, viewpoint: str) -> NDArray[np.float32]:
        scene = self.route.scene
        return with_labels(grounder.sight(scene, viewpoint), scene.labels.get(viewpoint, Labels())).presence

    def _room(self, presence: NDArray[np.float32]) -> str | None:
        """A room that no room of another sort comes near."""
        best, *others = sorted(_ROOMS, key=lambda n: (-presence[n], family(LANDMARKS[n]) == LANDMARKS[n]))
        rival = next(n for n in others if family(LANDMARKS[n]) != family(LANDMARKS[best]))
        is_sure = presence[best] >= SURE_ROOM and presence[best] - presence[rival] >= 0.25
        return LANDMARKS[best] if is_sure and self.knows(LANDMARKS[best]) else None


def _called(column: int) -> str:
    """A picture tells a table from a chair more surely than one kind of table from another."""
    name = LANDMARKS[column]
    return family(name) if family(name) in _CALLED_BY_FAMILY else name
