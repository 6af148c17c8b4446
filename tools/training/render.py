"""python -m tools.training.render DIR

Renders a few viewpoints in each of many houses, chosen so that every room and object is seen often. Needs bpy.
"""

import argparse
from collections import Counter
from dataclasses import replace
from pathlib import Path

from tools.houses.__main__ import DEBIAN_LIBRARIES
from tools.houses.blender.render import render_house
from tools.houses.folder import write_scene
from tools.houses.house import House, seeded_house
from tools.houses.labels import visible_objects
from tools.houses.plan import Viewpoint

SEEDS = range(2_000, 2_014)
VIEWPOINTS = 6


def most_novel(house: House, seen: Counter[str]) -> list[Viewpoint]:
    """Viewpoints in different rooms, whose rooms and objects are the least `seen` so far. Adds them to `seen`."""
    visible, left, chosen = visible_objects(house.plan, house.viewpoints), house.viewpoints, list[Viewpoint]()
    while left and len(chosen) < VIEWPOINTS:
        best = max(left, key=lambda v: 8 / (1 + seen[v.room]) ** 2 + sum(1 / (1 + seen[n]) ** 2 for n in visible[v.id]))
        seen.update([best.room, *visible[best.id]])
        chosen.append(best)
        left = [viewpoint for viewpoint in left if viewpoint.room != best.room]
    return chosen


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.training.render", description="Render training views.")
    parser.add_argument("out", type=Path, metavar="DIR")
    parser.add_argument("--furniture", type=Path, default=DEBIAN_LIBRARIES, help="where the .sh3f files are")
    args, seen = parser.parse_args(), Counter[str]()
    for seed in SEEDS:
        house, folder = seeded_house(seed), args.out / f"house{seed}"
        write_scene(house, folder, images=True)
        sample = replace(house, viewpoints=most_novel(house, seen))
        render_house(sample, folder, width=832, samples=2, libraries=args.furniture)


if __name__ == "__main__":
    main()
