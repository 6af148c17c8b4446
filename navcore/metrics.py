"""Navigation scores. Every distance is a shortest path on the graph. docs/scores.md has the definitions."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from navcore.errors import InputError, naming
from navcore.scenes import Scene
from navcore.tasks import Task, check_route

SUCCESS_RADIUS = 3.0
METRICS = ("success", "oracle_success", "nav_error", "path_length", "spl", "ndtw", "sdtw", "cls")
CELLS_AT_ONCE = 1_000_000


def score_walk(scene: Scene, task: Task, walked: Sequence[str], radius: float = SUCCESS_RADIUS) -> dict[str, float]:
    """Measures only from the route's viewpoints. The table of all distances takes seconds in a large scene."""
    _check_radius(radius)
    with naming(f"record 1 ({task.instr_id})"):
        route, steps = check_route(task, {task.scan: scene}), _steps(scene, task, walked)
    used, places = np.unique([*route, *steps], return_inverse=True)
    table = np.full((len(used), len(used)), np.nan)
    # Between neighbours no way is shorter than their link, which is straight.
    walk = places[len(route) :]
    table[walk[:-1], walk[1:]] = np.linalg.norm(np.diff(scene.positions[steps], axis=0), axis=1)
    for place in set(places[: len(route)]):
        table[place] = scene.ways_from(used[place])[0][used]
    scores = _score_batch(table.ravel(), len(used) * places[None], places[None], len(route), radius)
    return dict(zip(METRICS, scores[0].tolist(), strict=True))


def score_walks(
    scenes: Mapping[str, Scene], tasks: Sequence[Task], walks: Sequence[Sequence[str]], radius: float = SUCCESS_RADIUS
) -> NDArray[np.float64]:
    """Score each walk against the task beside it: one row a walk, one column for each of METRICS."""
    _check_radius(radius)
    routes: dict[int, tuple[Scene, list[int], int]] = {}
    offsets: dict[Scene, int] = {}  # where each scene's distances begin in one flat table
    table_size = 0
    # Walks of one shape are scored together, whatever their scenes. A row is: number, offset, scene size, route, walk.
    shapes: dict[tuple[int, int], list[list[int]]] = defaultdict(list)
    for number, (task, walked) in enumerate(zip(tasks, walks, strict=True)):
        try:
            if id(task) not in routes:
                route, scene = check_route(task, scenes), scenes[task.scan]
                if scene not in offsets:
                    offsets[scene] = table_size
                    table_size += len(scene.viewpoints) ** 2
                routes[id(task)] = scene, route, offsets[scene]
            scene, route, offset = routes[id(task)]
            steps = _steps(scene, task, walked)
        except InputError as error:
            raise InputError(f"record {number + 1} ({task.instr_id}): {error}") from None
        shapes[len(route), len(steps)].append([number, offset, len(scene.viewpoints), *route, *steps])

    tables = [scene.distances.ravel() for scene in offsets]
    table = tables[0] if len(tables) == 1 else np.concatenate([*tables, []])
    scores = np.empty((len(tasks), len(METRICS)))
    for (route_size, walk_size), rows in shapes.items():
        batch = max(1, CELLS_AT_ONCE // (route_size * walk_size))
        for first in range(0, len(rows), batch):
            numbers, start, size, paths = np.split(np.array(rows[first : first + batch]), [1, 2, 3], axis=1)
            scores[numbers[:, 0]] = _score_batch(table, start + size * paths, paths, route_size, radius)
    return scores


def score_by_sight(
    scores: NDArray[np.float64],
    scenes: Mapping[str, Scene],
    tasks: Sequence[Task],
    walks: Sequence[Sequence[str]],
    visible: Mapping[tuple[str, str], Collection[str]] | None,
) -> None:
    """Change `score_walks`' rows for REVERIE's tasks, which succeed where their object is visible.

    `visible` has the viewpoints that see each (scan, object id). Without it, what depends on success becomes NaN.
    """
    changed = [METRICS.index(name) for name in ("success", "oracle_success", "spl", "sdtw")]
    for row, task, walk in zip(scores, tasks, walks, strict=True):
        if task.object_id and visible is None:
            row[changed] = math.nan
        elif task.object_id and visible is not None:
            if not (goals := visible.get((task.scan, task.object_id))):
                raise InputError(f"no viewpoint sees object {task.object_id} of task {task.instr_id}")
            scene, success = scenes[task.scan], walk[-1] in goals
            shortest = scene.distances[scene.index[task.path[0]], scene.index[task.path[-1]]]
            efficiency = _ratio(np.array(shortest), np.maximum(shortest, row[METRICS.index("path_length")]))
            seen = any(viewpoint in goals for viewpoint in walk)
            row[changed] = success, seen, success * efficiency, success * row[METRICS.index("ndtw")]


def _check_radius(radius: float) -> None:
    if not 0 < radius < math.inf:
        raise InputError(f"the success radius must be a positive number of metres, not {radius}")


def _steps(scene: Scene, task: Task, walked: Sequence[str]) -> list[int]:
    if not walked or walked[0] != task.path[0]:
        raise InputError(f"the walk does not begin at the route's start, {task.path[0]}")
    return scene.walk(walked)


def _score_batch(table: NDArray, rows: NDArray, columns: NDArray, route_size: int, radius: float) -> NDArray:
    """`table[rows[b, i] + columns[b, j]]` is the distance between places i and j of walk b; the route comes first."""
    costs = table[rows[:, :route_size, None] + columns[:, None, route_size:]]  # (batch, route, walk)
    legs = table[rows[:, :-1] + columns[:, 1:]]
    route_length, length = legs[:, : route_size - 1].sum(axis=1), legs[:, route_size:].sum(axis=1)
    error, shortest = costs[:, -1, -1], costs[:, -1, 0]
    success = error < radius
    ndtw = np.exp(-_dtw(costs) / (route_size * radius))
    coverage = np.exp(-costs.min(axis=2) / radius).mean(axis=1)
    expected = coverage * route_length
    spl = success * _ratio(shortest, np.maximum(shortest, length))
    cls = coverage * _ratio(expected, expected + np.abs(expected - length))
    return np.column_stack([success, costs[:, -1].min(axis=1) < radius, error, length, spl, ndtw, success * ndtw, cls])


def _dtw(costs: NDArray) -> NDArray:
    """Exact dynamic time warping, a row at a time.

    Within a row, D[j] = c[j] + min(above[j], D[j-1]) unrolls to S[j] + min over k ≤ j of (above[k] + c[k] - S[k]),
    where S is the running sum of c, so a row is one running minimum.
    """
    sums = costs.cumsum(axis=2)
    best = sums[:, 0]
    for row in range(1, costs.shape[1]):
        above = best.copy()
        np.minimum(best[:, 1:], best[:, :-1], out=above[:, 1:])
        best = sums[:, row] + np.minimum.accumulate(above + costs[:, row] - sums[:, row], axis=1)
    return best[:, -1].clip(min=0)


def _ratio(part: NDArray, whole: NDArray) -> NDArray:
    """Nothing out of nothing is a full score: standing still on a route that ends where it starts wastes no steps."""
    return np.divide(part, whole, out=np.ones_like(part), where=whole > 0)
