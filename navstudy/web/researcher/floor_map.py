"""A scene from above, as numbers for templates/researcher/floor_map.html."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from navcore.scenes import Scene

WIDTH, HEIGHT, MARGIN = 400, 280, 20
AROUND_METRES = 4
STOREY_METRES = 1.2


def floor_map(scene: Scene, route: Sequence[str], walked: Sequence[str] = ()) -> dict[str, Any]:
    """Shows what lies around the two paths, on the floors that they visit."""
    paths = [[scene.index[viewpoint] for viewpoint in path] for path in (route, walked)]
    visited = scene.positions[sorted({*paths[0], *paths[1]})]
    low, high = visited.min(axis=0) - AROUND_METRES, visited.max(axis=0) + AROUND_METRES
    level = np.abs(scene.positions[:, 2, None] - visited[:, 2]).min(axis=1) < STOREY_METRES
    shown = level & ((scene.positions >= low) & (scene.positions <= high)).all(axis=1)
    flat = scene.positions[:, :2] * [1, -1]  # north is up
    least, most = flat[shown].min(axis=0), flat[shown].max(axis=0)
    scale = float(((np.array([WIDTH, HEIGHT]) - 2 * MARGIN) / np.maximum(most - least, 4)).min())
    points = ((flat - (least + most) / 2) * scale + [WIDTH / 2, HEIGHT / 2]).round(1).tolist()
    numbers = np.flatnonzero(shown).tolist()
    route_points, walked_points = (" ".join(f"{points[n][0]},{points[n][1]}" for n in path) for path in paths)
    return {
        "width": WIDTH,
        "height": HEIGHT,
        "viewpoints": [(n, *points[n]) for n in numbers],
        "edges": [(a, *points[a], *points[b]) for a in numbers for b in scene.links[a] if a < b and shown[b]],
        "route": route_points,
        "walked": walked_points,
        "start": points[paths[0][0]],
        "goal": points[paths[0][-1]],
        "metre": round(scale, 1),
    }
