from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from navcore.errors import InputError
from navcore.images import PanoramaSource

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MAX_VIEWPOINTS = 5_000
CAMERA_HEIGHT = 1.5


class Sighting(NamedTuple):
    """An object, and the direction in the world in which it is seen from a viewpoint."""

    object: str
    heading: float
    elevation: float


@dataclass(frozen=True)
class Labels:
    """What is known to be at a viewpoint."""

    room: str | None = None
    objects: tuple[str, ...] = ()
    sightings: tuple[Sighting, ...] = ()


class Ring(NamedTuple):
    """Where the way to a neighbour is shown, in the world's frame, if not on the floor under that neighbour."""

    heading: float
    elevation: float


@dataclass(eq=False)
class Scene:
    """A navigation graph, with panoramas and labels for the viewpoints that have them."""

    name: str
    viewpoints: tuple[str, ...]
    positions: NDArray[np.float64]  # (viewpoints, 3): the cameras
    heights: tuple[float, ...]  # each camera above its floor
    links: tuple[tuple[int, ...], ...]  # each viewpoint's neighbours, by index; symmetric
    panoramas: Mapping[str, PanoramaSource] = field(default_factory=dict)
    labels: Mapping[str, Labels] = field(default_factory=dict)
    rings: Mapping[tuple[str, str], Ring] = field(default_factory=dict)  # by (viewpoint, neighbour)
    scale_known: bool = True  # False while its metres are only a guess, as for a tour
    excluded: frozenset[str] = frozenset()  # viewpoints that the file lists and marks as no part of the graph
    notes: list[str] = field(default_factory=list)  # for the user: what the files held and the scene leaves out

    def __post_init__(self) -> None:
        if not self.viewpoints:
            raise InputError("the scene has no viewpoints")
        if len(self.viewpoints) > MAX_VIEWPOINTS:
            raise InputError(f"the scene has {len(self.viewpoints):,} viewpoints; the limit is {MAX_VIEWPOINTS:,}")
        for number, viewpoint in enumerate(self.viewpoints):
            if self.index[viewpoint] != number:
                raise InputError(f"viewpoint {viewpoint} appears twice")
        if (far := np.flatnonzero(~(np.abs(self.positions) < 1e8).all(axis=1))).size:
            raise InputError(f"viewpoint {self.viewpoints[far[0]]} has no usable position")

    @cached_property
    def index(self) -> dict[str, int]:
        return {viewpoint: number for number, viewpoint in enumerate(self.viewpoints)}

    @cached_property
    def distances(self) -> NDArray[np.float64]:
        """Metres on foot between every pair of viewpoints; infinite where there is no way."""
        return self._shortest_paths[0]

    @cached_property
    def _shortest_paths(self) -> tuple[NDArray[np.float64], NDArray[np.int32]]:
        return self.ways_from(None)

    def ways_from(self, origin: int | None) -> tuple[NDArray[np.float64], NDArray[np.int32]]:
        """For each viewpoint, the metres on foot from `origin` and the viewpoint before it. None means all."""
        # SciPy takes a third of a second to import, which commands that measure nothing should not pay.
        from scipy.sparse.csgraph import dijkstra

        return dijkstra(self._lengths, indices=origin, return_predecessors=True)

    @cached_property
    def _lengths(self) -> csr_array:
        from scipy.sparse import csr_array

        count = len(self.viewpoints)
        origins = np.repeat(np.arange(count, dtype=np.int32), [len(near) for near in self.links])
        targets = np.array([other for near in self.links for other in near], dtype=np.int32)
        lengths = np.linalg.norm(self.positions[origins] - self.positions[targets], axis=1)
        return csr_array((lengths, (origins, targets)), shape=(count, count))

    def position(self, viewpoint: str) -> NDArray[np.float64]:
        return self.positions[self.index[viewpoint]]

    def neighbours(self, viewpoint: str) -> list[str]:
        return [self.viewpoints[other] for other in self.links[self.index[viewpoint]]]

    def distance(self, origin: str, target: str) -> float:
        return float(self.distances[self.index[origin], self.index[target]])

    def shortest_path(self, origin: str, target: str) -> list[str]:
        towards = self._shortest_paths[1][self.index[target]]
        path = [self.index[origin]]
        while path[-1] != self.index[target]:
            if towards[path[-1]] < 0:
                raise InputError(f"there is no way from {origin} to {target} in scene {self.name}")
            path.append(towards[path[-1]])
        return [self.viewpoints[number] for number in path]

    def walk(self, path: Sequence[str]) -> list[int]:
        """The indices along a path, without consecutive repeats. Refuses a path that cannot be walked."""
        index, links = self.index, self.links
        try:
            steps = [index[path[0]]] + [index[there] for here, there in pairwise(path) if there != here]
        except KeyError as error:
            raise InputError(f"viewpoint {error.args[0]} is not in scene {self.name}") from None
        for here, there in pairwise(steps):
            if there not in links[here]:
                raise InputError(f"no edge joins {self.viewpoints[here]} to {self.viewpoints[there]} in {self.name}")
        return steps
