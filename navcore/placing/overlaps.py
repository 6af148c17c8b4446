"""Finds the photos that overlap, and how they lie to each other, without matching every pair."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from navcore.geometry import wrap
from navcore.placing import floor
from navcore.placing.features import Features
from navcore.placing.layout import Bearing, Floats, Forest, Problem, moved, solve
from navcore.placing.pairs import Pair, match
from navcore.placing.shortlist import likeness

SHORTLIST = 6  # the most alike photos that each is matched with at first
LONG_LIST = 16  # and later, for a photo outside the largest group
NEAR = 2.7  # camera heights; photos that the layout puts this close are matched too
CLOSE = 1.1  # camera heights; nothing stands between photos this close
CROWDED = 0.7  # camera heights; photos this close should overlap, unless a wall is between them
SURE_SUPPORT, LEAST_SUPPORT = 42, 10  # chance, in rooms furnished alike, reached 30
SURE_FLOOR = 6.5  # standard deviations; chance reached 5
MEASURED, ESTIMATED = 0.02, 0.3  # the spread of a distance that the floor gives, and of one from a few points
DISAGREEMENT = math.radians(8)
OPEN_FLOOR = 0.3


@dataclass(frozen=True)
class Overlap:
    forth: Bearing
    back: Bearing
    strength: float  # 1 is only just believed
    clear: bool  # the floor between the cameras looks open

    @property
    def photos(self) -> tuple[int, int]:
        return self.forth.origin, self.forth.target

    @property
    def distance(self) -> float:
        return self.forth.distance or 1.0

    @property
    def measured(self) -> bool:
        return self.forth.distance_spread == MEASURED


def find_overlaps(photos: Sequence[Features], progress: Callable[[int, int], None]) -> list[Overlap]:
    """Those that agree with one layout. Photos next to each other in the list are likely neighbours."""
    tried: set[tuple[int, int]] = set()
    found: list[tuple[Overlap, Pair]] = []

    def attempt(pairs: Iterable[Sequence[int]]) -> list[Overlap]:
        fresh = sorted({(int(min(pair)), int(max(pair))) for pair in pairs if pair[0] != pair[1]} - tried)
        total = len(tried) + len(fresh)
        for first, second in fresh:
            pair = match(photos[first], photos[second])
            if pair and (overlap := _believed(first, second, pair, photos)):
                found.append((overlap, pair))
            tried.add((first, second))
            progress(len(tried), total)
        return _consistent(len(photos), _with_shared_scale(found))

    if len(photos) < 2:
        return []
    alike = np.argsort(-likeness(photos), axis=1)
    in_order = [(photo, photo + 1) for photo in range(len(photos) - 1)]
    overlaps = attempt([*in_order, *((at, other) for at, row in enumerate(alike) for other in row[: SHORTLIST + 1])])
    for _ in range(3):
        layout = solve(Problem(len(photos), bearings_of(overlaps), height=1))
        wanted = []
        for number, group in enumerate(layout.groups):
            points = layout.poses[group, :2]
            gaps = np.linalg.norm(points[:, None] - points, axis=2)
            nearest = np.argsort(gaps, axis=1)[:, : SHORTLIST + 1]
            wanted += [(group[a], group[b]) for a, row in enumerate(nearest) for b in row if gaps[a, b] < NEAR]
            if number:
                wanted += [(at, other) for at in group for other in alike[at][~np.isin(alike[at], group)][:LONG_LIST]]
        overlaps = attempt(wanted)
    return overlaps


def bearings_of(overlaps: Iterable[Overlap]) -> list[Bearing]:
    return [bearing for overlap in overlaps for bearing in (overlap.forth, overlap.back)]


def _believed(first: int, second: int, pair: Pair, photos: Sequence[Features]) -> Overlap | None:
    """Many matches are enough. So are a few, if the floor then lines up as well."""
    if pair.support < LEAST_SUPPORT:
        return None
    views = floor.aligned((photos[first].floor, photos[second].floor), pair.bearings)
    distances, scores = floor.SHIFTS * floor.PIXEL, floor.distance_scores(views)
    # Tiles line up at several distances. Most of the wrong ones would put matched points under the floor.
    depths = -pair.ranges[0] * np.tan(photos[first].elevations[pair.features[0]])
    depths = depths[(depths > 0) & (pair.ranges[0] < 5)]
    ratios = distances[:, None] * depths
    likely = scores * ((ratios > 1.15).sum(axis=1) <= 2 + 0.2 * len(depths))
    best = int(likely.argmax())
    strength = max(pair.support / SURE_SUPPORT, likely[best] / SURE_FLOOR * min(pair.support / 14, 1))
    if strength < 1:
        return None
    likely += 2 * np.log1p((np.abs(ratios - 1) < 0.04).sum(axis=1))
    peak = int(np.where(scores > 0.6 * scores[best], likely, 0).argmax())
    rival = likely[np.abs(distances - distances[peak]) > 0.1].max()
    if scores[peak] > 0.8 * SURE_FLOOR and likely[peak] > 1.15 * rival:
        distance, spread = float(distances[peak]), MEASURED
    else:  # the lowest points are probably on the floor
        distance, spread = float(np.clip(1 / np.quantile(depths, 0.95), 0.1, 6)) if len(depths) else 1.5, ESTIMATED
    clear = floor.obstruction(views, distance) < OPEN_FLOOR
    # Two rooms that are built alike can look like one from a step apart. One room would agree far more than they do.
    if (distance < CLOSE and not clear) or (distance < CROWDED and pair.support < 2 * SURE_SUPPORT):
        return None
    angle = math.radians(0.3 + 15 / pair.support)
    return Overlap(
        Bearing(first, second, pair.bearings[0], angle, distance, spread),
        Bearing(second, first, pair.bearings[1], angle, distance, spread),
        strength=(pair.support / SURE_SUPPORT + max(float(scores[peak]), 0) / SURE_FLOOR) * (1 if clear else 0.6),
        clear=clear,
    )


def _with_shared_scale(found: Sequence[tuple[Overlap, Pair]]) -> list[Overlap]:
    """Corrects the distances that the floor did not give. A point that a photo shares with two others is equally far
    from it in both pairs, which gives the ratio of their distances."""
    by_photo = defaultdict(list)
    for number, (overlap, pair) in enumerate(found):
        for side, photo in enumerate(overlap.photos):
            by_photo[photo].append((number, pair.features[side], np.log(pair.ranges[side])))
    ratios = defaultdict(list)
    for sides in by_photo.values():
        for (first, features, ranges), (second, others, other_ranges) in combinations(sides, 2):
            _, mine, theirs = np.intersect1d(features, others, return_indices=True)
            if len(mine) >= 4:
                ratio = float(np.median(other_ranges[theirs] - ranges[mine]))
                ratios[first].append((second, ratio, len(mine)))
                ratios[second].append((first, -ratio, len(mine)))
    own = np.log([overlap.distance for overlap, _ in found])
    logs = own.copy()
    unsure = {number: np.array(ratios[number]).T for number in ratios if not found[number][0].measured}
    for _ in range(60):  # Gauss-Seidel
        for number, (others, steps, weights) in unsure.items():
            logs[number] = np.average([*(logs[others.astype(int)] + steps), own[number]], weights=[*weights, 0.5])
    overlaps = [overlap for overlap, _ in found]
    for number in unsure:
        overlap, distance = overlaps[number], math.exp(logs[number])
        forth, back = (b._replace(distance=distance, distance_spread=0.1) for b in (overlap.forth, overlap.back))
        overlaps[number] = replace(overlap, forth=forth, back=back)
    return overlaps


def _consistent(count: int, overlaps: list[Overlap]) -> list[Overlap]:
    """Rooms that look alike match too. Such an overlap gives itself away by laying photos that show different things on
    top of each other, or by disagreeing with the layout. Thin walls do the first too, so many overlaps outweigh it."""
    overlaps = sorted(_corroborated(overlaps), key=lambda overlap: -overlap.strength)
    forest, refused = Forest(count), set()
    for overlap in overlaps:
        kept, added = (forest.group[photo] for photo in overlap.photos)
        if kept is added:
            continue
        poses = forest.poses.copy()
        poses[added] = forest.attached(overlap.forth, overlap.back, overlap.distance)
        ends = (set(kept), set(added))
        across = [other for other in overlaps if all(not side.isdisjoint(other.photos) for side in ends)]
        agreeing = {frozenset(other.photos) for other in across if _borne_out(other, poses, 2 * DISAGREEMENT)}
        close = np.argwhere(np.linalg.norm(poses[kept, None, :2] - poses[added, :2], axis=2) < CROWDED)
        if sum(frozenset((kept[a], added[b])) not in agreeing for a, b in close) > len(agreeing) // 5:
            refused.add(overlap)
        else:
            forest.join(overlap.forth, poses[added])
    overlaps = [o for o in overlaps if o not in refused and forest.group[o.photos[0]] is forest.group[o.photos[1]]]
    layout = solve(Problem(count, bearings_of(overlaps), height=1))
    return [overlap for overlap in overlaps if _borne_out(overlap, layout.poses, DISAGREEMENT)]


def _corroborated(overlaps: list[Overlap]) -> list[Overlap]:
    """Each is stronger for every third photo that overlaps both of its own in a way that agrees with it."""
    seen: dict[int, dict[int, tuple[Overlap, Floats]]] = defaultdict(dict)  # the other photo's pose, from each photo
    for overlap in overlaps:
        for forth, back in ((overlap.forth, overlap.back), (overlap.back, overlap.forth)):
            x, y = overlap.distance * math.sin(forth.heading), overlap.distance * math.cos(forth.heading)
            seen[forth.origin][forth.target] = overlap, np.array([x, y, forth.heading + math.pi - back.heading])
    stronger = []
    for overlap in overlaps:
        first, second = overlap.photos
        thirds = [(*seen[first][third], *seen[second][third]) for third in seen[first].keys() & seen[second].keys()]
        bonus = sum(
            min(one.strength, other.strength) / 2
            for one, direct, other, onward in thirds
            for x, y, turn in moved(onward[None], np.zeros(3), seen[first][second][1]) - direct
            if math.hypot(x, y) < 0.3 and abs(wrap(turn)) < DISAGREEMENT
        )
        stronger.append(replace(overlap, strength=overlap.strength + bonus))
    return stronger


def _borne_out(overlap: Overlap, poses: Floats, tolerance: float) -> bool:
    first, second = poses[list(overlap.photos)]
    way = math.atan2(*(second - first)[:2])
    misses = (way - first[2] - overlap.forth.heading, way + math.pi - second[2] - overlap.back.heading)
    stretch = math.dist(first[:2], second[:2]) / overlap.distance
    return max(abs(wrap(miss)) for miss in misses) < tolerance and 0.5 < stretch < 2
