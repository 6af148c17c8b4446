"""Solves bearings between photos into one layout. Matches, a person's clicks and a tour's hotspots are all bearings.

The unknowns are each photo's position and heading, and two scales: the camera's height, by which the floor gives
distances, and the usual length of a link whose distance nothing gives. A spanning tree of the surest bearings makes the
first guess, and robust least squares shares out what the loops leave over.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from navcore.scenes import CAMERA_HEIGHT

if TYPE_CHECKING:
    from scipy.sparse import csc_array

USUAL_LENGTH = 4.0
GUESS_SPREAD = 0.7
EXACT = 0.002  # the spread of what a person has measured or fixed
GAP = 4.0  # metres between groups that nothing joins
ROBUST = 3.0  # spreads; an error beyond this counts less and less

Floats = NDArray[np.float64]
Pose = tuple[float, float, float]  # x, y, and the heading of the photo's centre


class Bearing(NamedTuple):
    """Where the photo `target` was taken, as seen in the photo `origin`."""

    origin: int
    target: int
    heading: float  # from the centre of the photo
    spread: float = math.radians(3)  # its standard deviation
    distance: float | None = None  # in camera heights
    distance_spread: float = 0.1  # of its logarithm


@dataclass(frozen=True)
class Problem:
    count: int
    bearings: Sequence[Bearing]  # the surest first
    height: float = CAMERA_HEIGHT
    lengths: Mapping[tuple[int, int], float] = field(default_factory=dict)  # metres that a person has measured
    before: Mapping[int, Pose] = field(default_factory=dict)  # the layout so far, which the answer stays near
    islands: Sequence[set[int]] = ()  # of those, largest first; in each group, the photos of the first stay put


@dataclass(frozen=True, eq=False)
class Layout:
    poses: Floats  # (photos, 3)
    groups: list[list[int]]  # the photos that bearings join, largest first
    height: float


def floor_spot(origin: int, target: int, heading: float, elevation: float) -> Bearing:
    """A click on the floor where the other photo was taken. Near the horizon it says nothing about distance."""
    if not math.radians(-85) < elevation < math.radians(-4):
        return Bearing(origin, target, heading)
    spread = math.hypot(0.06, math.radians(1.5) / abs(math.sin(elevation) * math.cos(elevation)))
    return Bearing(origin, target, heading, distance=1 / math.tan(-elevation), distance_spread=spread)


class Forest:
    """Groups of photos, each rigid, which grow by joining two at a time."""

    def __init__(self, count: int) -> None:
        self.poses = np.zeros((count, 3))
        self.group = [[photo] for photo in range(count)]

    def attached(self, forth: Bearing, back: Bearing | None, length: float) -> Floats:
        """The poses that the target's group would take. Without a bearing back, both photos face the same way."""
        x, y, heading = self.poses[forth.origin]
        way = heading + forth.heading
        pose = [
            x + length * math.sin(way),
            y + length * math.cos(way),
            way + math.pi - back.heading if back else heading,
        ]
        return moved(self.poses[self.group[forth.target]], self.poses[forth.target], np.array(pose))

    def join(self, bearing: Bearing, poses: Floats) -> None:
        kept, added = self.group[bearing.origin], self.group[bearing.target]
        self.poses[added] = poses
        kept += added
        for photo in added:
            self.group[photo] = kept

    def groups(self) -> list[list[int]]:
        return sorted((sorted(group) for photo, group in enumerate(self.group) if group[0] == photo), key=len)[::-1]


def moved(poses: Floats, old: Floats, new: Floats) -> Floats:
    """The poses after the rigid motion that takes `old` to `new`."""
    turn, (x, y) = new[2] - old[2], (poses[:, :2] - old[:2]).T
    cos, sin = math.cos(turn), math.sin(turn)
    return np.column_stack([new[0] + x * cos + y * sin, new[1] - x * sin + y * cos, poses[:, 2] + turn])


def solve(problem: Problem) -> Layout:
    forest = _spanning_forest(problem)
    groups = forest.groups()
    pinned = {
        photo
        for group in groups
        for photo in next((island & set(group) for island in problem.islands if not island.isdisjoint(group)), ())
    }
    poses, height = _refined(problem, forest.poses, pinned=set())
    poses = _arranged(problem, poses, groups, pinned)
    if pinned:
        poses[list(pinned)] = [problem.before[photo] for photo in pinned]
        poses, height = _refined(problem, poses, pinned)
    poses[:, 2] %= math.tau
    return Layout(poses, groups, height)


def _spanning_forest(problem: Problem) -> Forest:
    by_pair: dict[tuple[int, int], Bearing] = {}
    for bearing in problem.bearings:
        by_pair.setdefault((bearing.origin, bearing.target), bearing)
    forest, usual = Forest(problem.count), float(np.median([*problem.lengths.values()] or USUAL_LENGTH))
    for (origin, target), forth in sorted(by_pair.items(), key=lambda item: item[0][::-1] not in by_pair):
        if forest.group[origin] is not forest.group[target]:
            back = by_pair.get((target, origin))
            distance = forth.distance or (back and back.distance)
            typed = problem.lengths.get((origin, target)) or problem.lengths.get((target, origin))
            length = typed or (distance * problem.height if distance else usual)
            forest.join(forth, forest.attached(forth, back, length))
    return forest


def _arranged(problem: Problem, poses: Floats, groups: list[list[int]], pinned: set[int]) -> Floats:
    """Each group where its photos were before, or else in a row to the right of the others."""
    poses, new = poses.copy(), []
    for group in groups:
        known = [photo for photo in group if photo in pinned] or [photo for photo in group if photo in problem.before]
        if not known:
            new.append(group)
            continue
        now, then = poses[known], np.array([problem.before[photo] for photo in known])
        here, there = ((side[:, :2] - side[:, :2].mean(axis=0)) @ [1j, 1] for side in (now, then))
        turn = np.angle(np.vdot(here, there)) if len(known) > 1 else then[0, 2] - now[0, 2]
        poses[group] = moved(poses[group], np.r_[now[:, :2].mean(axis=0), 0], np.r_[then[:, :2].mean(axis=0), turn])
    edge = max((pose[0] + GAP for pose in problem.before.values()), default=0.0)
    for group in new:
        members = set(group)
        ways = np.array([poses[b.origin, 2] + b.heading for b in problem.bearings if b.origin in members])
        square = -np.angle(np.exp(4j * ways).sum()) / 4  # most ways in a building run along its walls
        poses[group] = moved(poses[group], np.zeros(3), np.array([0, 0, square]))
        poses[group, :2] += [edge, 0] - poses[group, :2].min(axis=0)
        edge = poses[group, 0].max() + GAP
    return poses


def _refined(problem: Problem, start: Floats, pinned: set[int]) -> tuple[Floats, float]:
    """Levenberg-Marquardt with a Cauchy loss, by reweighting."""
    from scipy.sparse import diags_array
    from scipy.sparse.linalg import spsolve

    if not problem.bearings:
        return start, problem.height
    terms = _Terms(problem)
    state = np.r_[start.ravel(), math.log(problem.height), math.log(USUAL_LENGTH)]
    free = np.setdiff1d(np.arange(len(state)), [3 * photo + axis for photo in pinned for axis in range(3)])
    damping, (cost, errors, slopes) = 1e-3, terms.at(state)
    for _ in range(100):
        normal = slopes[:, free].T @ slopes[:, free] + diags_array(np.full(len(free), damping))
        trial = state.copy()
        trial[free] -= spsolve(normal.tocsc(), slopes[:, free].T @ errors)
        if (result := terms.at(trial))[0] > cost:
            damping *= 10
            continue
        step, state, damping, (cost, errors, slopes) = np.abs(trial - state).max(), trial, damping / 3 + 1e-6, result
        if step < 1e-4:
            break
    return state[:-2].reshape(-1, 3), math.exp(state[-2])


class _Terms:
    """The errors of a layout in units of their spreads. The state is all poses, then the logarithms of both scales."""

    def __init__(self, problem: Problem) -> None:
        self.scales = np.log([problem.height, USUAL_LENGTH])
        self.angles = np.array([(b.origin, b.target, b.heading, b.spread) for b in problem.bearings]).T
        measured: dict[frozenset[int], list[tuple[float, ...]]] = defaultdict(list)
        for b in problem.bearings:
            rows = measured[frozenset((b.origin, b.target))]
            rows += [(b.origin, b.target, math.log(b.distance), b.distance_spread, 1, 0)] if b.distance else []
        # A row is two photos, the logarithm of a length, its spread, and which of the two scales multiply it.
        lengths = [row for pair, rows in measured.items() for row in rows or [(*pair, 0, GUESS_SPREAD, 0, 1)]]
        typed = {pair: metres for pair, metres in problem.lengths.items() if frozenset(pair) in measured}
        lengths += [(*pair, math.log(metres), EXACT, 0, 0) for pair, metres in typed.items()]
        self.lengths = np.array(lengths).T

    def at(self, state: Floats) -> tuple[float, Floats, csc_array]:
        """The loss, and the errors and their Jacobian, weighted so that least squares lowers that loss."""
        from scipy.sparse import csc_array

        origin, target = (3 * np.r_[a, b].astype(int) for a, b in zip(self.angles[:2], self.lengths[:2], strict=True))
        x, y = state[target] - state[origin], state[target + 1] - state[origin + 1]
        square, count = np.maximum(x * x + y * y, 1e-6), self.angles.shape[1]
        angle, length = np.arange(count), np.arange(count, len(x))
        off = np.arctan2(x, y)[angle] - state[origin[angle] + 2] - self.angles[2]
        stretch = np.log(square[length]) / 2 - self.lengths[2] - state[-2:] @ self.lengths[4:]
        spreads = np.r_[self.angles[3], self.lengths[3], 3, 30]  # each scale leans very lightly towards its default
        errors = np.r_[(off + math.pi) % math.tau - math.pi, stretch, state[-2:] - self.scales] / spreads
        by_x, by_y = np.r_[y[angle], x[length]] / square, np.r_[-x[angle], y[length]] / square
        both, last = np.arange(len(x)), len(state) - 1
        entries = [
            (both, target, by_x),
            (both, target + 1, by_y),
            (both, origin, -by_x),
            (both, origin + 1, -by_y),
            (angle, origin[angle] + 2, -1),
            (length, last - 1, -self.lengths[4]),
            (length, last, -self.lengths[5]),
            (len(x) + np.arange(2), last - 1 + np.arange(2), 1),
        ]
        rows, columns, values = np.hstack([np.broadcast_arrays(*entry) for entry in entries])
        rows, columns, sure = rows.astype(int), columns.astype(int), spreads == EXACT
        weights = np.where(sure, 1, (1 + (errors / ROBUST) ** 2) ** -0.5)
        loss = np.where(sure, errors**2, ROBUST**2 * np.log1p((errors / ROBUST) ** 2)).sum()
        slopes = csc_array((values * (weights / spreads)[rows], (rows, columns)), shape=(len(errors), len(state)))
        return float(loss), errors * weights, slopes
