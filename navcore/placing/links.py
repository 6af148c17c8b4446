"""Proposes where people may step: to near photos, across floor that looks open."""

from collections.abc import Sequence

import numpy as np

from navcore.placing.overlaps import Overlap

LONGEST = 4.0  # metres, unless nothing shorter joins two parts
STRONG = 2.2  # a link on a weaker overlap is for a person to check
DETOUR = 1.25  # a link is needless if two shorter ones are at most this many times as long


def propose_links(points: np.ndarray, overlaps: Sequence[Overlap]) -> dict[tuple[int, int], bool]:
    """Each link, and whether it is sure. One over floor that looks blocked only keeps a group in one piece."""

    def length(pair: tuple[int, int]) -> float:
        return float(np.linalg.norm(points[pair[0]] - points[pair[1]]))

    links: dict[tuple[int, int], bool] = {}
    near: list[set[int]] = [set() for _ in points]
    part = np.arange(len(near))
    for overlap in sorted(overlaps, key=lambda o: length(o.photos) * (1 if o.clear else 2)):
        first, second = pair = overlap.photos
        around = min((length((first, at)) + length((at, second)) for at in near[first] & near[second]), default=np.inf)
        if part[first] != part[second] or (overlap.clear and length(pair) < min(LONGEST, around / DETOUR)):
            links[pair] = overlap.clear and overlap.strength > STRONG
            near[first].add(second)
            near[second].add(first)
            part[part == part[second]] = part[first]
    return links
