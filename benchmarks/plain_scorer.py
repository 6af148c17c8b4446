"""The usual way to score, for comparison: networkx for distances, and dynamic time warping in Python."""

import json
import math
import sys
from itertools import groupby, pairwise
from pathlib import Path

import networkx


def distances(file: Path) -> dict[str, dict[str, float]]:
    entries, graph = json.loads(file.read_text()), networkx.Graph()
    for entry in entries:
        for other, clear in zip(entries, entry["unobstructed"], strict=True):
            if clear and entry["included"] and other["included"]:
                length = math.dist(entry["pose"][3:12:4], other["pose"][3:12:4])
                graph.add_edge(entry["image_id"], other["image_id"], weight=length)
    return dict(networkx.all_pairs_dijkstra_path_length(graph))


def score(d: dict[str, dict[str, float]], route: list[str], walk: list[str]) -> dict[str, float]:
    best = [[math.inf] * (len(walk) + 1) for _ in range(len(route) + 1)]
    best[0][0] = 0
    for i, r in enumerate(route, 1):
        for j, q in enumerate(walk, 1):
            best[i][j] = d[r][q] + min(best[i - 1][j], best[i][j - 1], best[i - 1][j - 1])
    error, shortest = d[walk[-1]][route[-1]], d[route[0]][route[-1]]
    length, ndtw = sum(d[a][b] for a, b in pairwise(walk)), math.exp(-best[-1][-1] / (3 * len(route)))
    success = float(error < 3)
    spl = success * shortest / max(shortest, length)
    return {
        "success": success,
        "nav_error": error,
        "path_length": length,
        "spl": spl,
        "ndtw": ndtw,
        "sdtw": success * ndtw,
    }


if __name__ == "__main__":
    walks, graphs, tasks = map(Path, sys.argv[1:])
    routes = {str(record["path_id"]): record for record in json.loads(tasks.read_text())}
    scans = {scan: distances(graphs / f"{scan}_connectivity.json") for scan in {r["scan"] for r in routes.values()}}
    items = []
    for walked in json.loads(walks.read_text()):
        task = routes[walked["instr_id"].partition("_")[0]]
        path = [viewpoint for viewpoint, _ in groupby(step[0] for step in walked["trajectory"])]
        items.append({"instr_id": walked["instr_id"]} | score(scans[task["scan"]], task["path"], path))
    print(json.dumps({"items": items}))
