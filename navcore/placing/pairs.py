"""The relative pose of two photos.

Level cameras at one height leave two unknowns: the bearing to the other camera in each photo. A point seen at heading
θ and elevation φ in the first and θ', φ' in the second satisfies tan φ' sin(θ - α) + tan φ sin(θ' - β) = 0, where α
and β are those bearings. So two matches fix a pose (Ortín and Montiel 2001), and RANSAC finds the best one.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from navcore.placing.features import Features

RATIO = 0.85  # Lowe's test
HYPOTHESES = 600
TOLERANCE = math.radians(0.7)  # of the epipolar error
MIN_PARALLAX = math.radians(3)  # what lies further off, such as the view from a window, says nothing about bearings
SIZE_TOLERANCE = math.log(1.7)  # a feature's size should shrink in proportion to its distance
CELL = math.radians(7)
MIN_MATCHES = 8

Floats = NDArray[np.floating]


@dataclass(frozen=True, eq=False)
class Pair:
    bearings: tuple[float, float]  # from the centre of each photo to the other camera
    support: int  # the cells of the view in which matches agree; one picture that hangs in two rooms fills only a few
    features: NDArray[np.intp]  # (2, matches): those that agree, by their index in each photo
    ranges: Floats  # (2, matches): their horizontal distances from each camera, if the cameras are 1 apart


def match(first: Features, second: Features) -> Pair | None:
    features = _mutual_matches(first.descriptors, second.descriptors)
    if features.shape[1] < MIN_MATCHES:
        return None
    photos = list(zip((first, second), features, strict=True))
    rays = _Rays(
        np.array([photo.headings[picked] for photo, picked in photos], float),
        np.array([photo.elevations[picked] for photo, picked in photos], float),
        np.log(first.sizes[features[0]] / second.sizes[features[1]]),
    )
    poses = rays.hypotheses(np.random.default_rng(0))
    if not poses.size:
        return None
    votes = rays.agreement(poses) @ rays.weights()
    pose = poses[:, votes.argmax()]
    for _ in range(3):
        pose = rays.refined(pose)
    agree = rays.agreement(pose[:, None])[0] > 0
    if agree.sum() < MIN_MATCHES:
        return None
    support = min(len(np.unique(cells[agree])) for cells in rays.cells())
    return Pair((pose[0], pose[1]), support, features[:, agree], rays.ranges(pose[:, None])[:, 0, agree])


def _mutual_matches(first: NDArray[np.uint8], second: NDArray[np.uint8]) -> NDArray[np.intp]:
    if min(len(first), len(second)) < 2:
        return np.zeros((2, 0), np.intp)
    similar = first.astype(np.float32) @ second.astype(np.float32).T
    rows, best = np.arange(len(first)), similar.argmax(axis=1)
    closest = similar[rows, best]
    mutual = closest >= similar.max(axis=0)[best]
    similar[rows, best] = 0
    distinct = 512**2 - closest < RATIO**2 * (512**2 - similar.max(axis=1))
    return np.array([rows, best])[:, mutual & distinct]


@dataclass(frozen=True)
class _Rays:
    """The matches' directions in both photos. Poses are arrays of shape (2, poses)."""

    headings: Floats  # (2, matches)
    elevations: Floats
    growth: Floats  # (matches,): the log of how much larger each is in the first photo

    def cells(self) -> NDArray[np.intp]:
        return (self.headings // CELL * 100 + self.elevations // CELL).astype(np.intp)

    def weights(self) -> Floats:
        """Matches that crowd into one cell share a vote."""
        _, cell, counts = np.unique(self.cells()[0], return_inverse=True, return_counts=True)
        return counts[cell] ** -0.7

    def hypotheses(self, random: np.random.Generator) -> Floats:
        chance = self.weights()
        picks = random.choice(len(chance), (HYPOTHESES, 2), p=chance / chance.sum())
        # The two equations are A (cos α, sin α) + B (cos β, sin β) = 0.
        terms = np.tan(self.elevations[::-1, :, None]) * np.stack([np.sin(self.headings), -np.cos(self.headings)], -1)
        a, b = terms[:, picks]
        solvable = np.abs(np.linalg.det(b)) > 1e-6
        m = -np.linalg.solve(b[solvable], a[solvable])
        # The second pair must have length 1 as well, which is an equation in 2α.
        q = m.swapaxes(1, 2) @ m
        mean, swing = (q[:, 0, 0] + q[:, 1, 1]) / 2, (q[:, 0, 0] - q[:, 1, 1]) / 2 + 1j * q[:, 0, 1]
        spread = np.arccos(((1 - mean) / np.maximum(np.abs(swing), 1e-9)).clip(-1, 1))
        alpha = (np.angle(swing) + np.array([spread, -spread])) / 2
        cos_beta, sin_beta = np.einsum("hij,jsh->ish", m, [np.cos(alpha), np.sin(alpha)])
        poses = np.array([alpha, np.arctan2(sin_beta, cos_beta)])
        # Of a pose and its opposite, the right one has the sampled point in front of the cameras.
        off = self.headings[:, None, picks[solvable, 0]] - poses
        return (poses + math.pi * (np.sin(off[1]) * np.sin(off[1] - off[0]) < 0)).reshape(2, -1)

    def errors(self, poses: Floats) -> Floats:
        """(poses, matches): the epipolar error as an angle, to first order."""
        across = np.cos(self.elevations)[:, None] * np.sin(self._off(poses))
        up = np.sin(self.elevations)[:, None]
        return (across[0] * up[1] + across[1] * up[0]) / np.sqrt((across**2 + up**2).sum(axis=0) + 1e-9)

    def ranges(self, poses: Floats) -> Floats:
        off = self._off(poses)
        return np.array([np.sin(off[1]), -np.sin(off[0])]) / (np.sin(off[1] - off[0]) + 1e-9)

    def agreement(self, poses: Floats) -> Floats:
        """(poses, matches): from 0 to 1."""
        ranges = self.ranges(poses)
        distances = np.maximum(ranges / np.cos(self.elevations)[:, None], 1e-6)
        near = (ranges.min(axis=0) > 0) & (distances.min(axis=0) < 1 / MIN_PARALLAX)
        sized = np.abs(np.log(distances[1] / distances[0]) - self.growth) < SIZE_TOLERANCE
        return np.maximum(1 - (self.errors(poses) / TOLERANCE) ** 2, 0) * near * sized

    def refined(self, pose: Floats) -> Floats:
        """A Gauss-Newton step on the matches that agree."""
        weights = np.sqrt(self.agreement(pose[:, None])[0] * self.weights())
        here, *moved = self.errors(pose[:, None] + np.array([[0, 1e-3, 0], [0, 0, 1e-3]])) * weights
        return pose - np.linalg.lstsq((np.array(moved) - here).T / 1e-3, here)[0].clip(-0.05, 0.05)

    def _off(self, poses: Floats) -> Floats:
        return (self.headings[:, None, :] - poses[:, :, None]).astype(np.float32)  # its sines are ten times faster
