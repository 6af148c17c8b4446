"""python -m tools.houses build (--seed N | --plan FILE) --out DIR [--width W | --no-render]"""

import argparse
import importlib.util
import sys
from pathlib import Path

from tools.houses.credits import LIBRARIES, credits_for
from tools.houses.folder import write_scene
from tools.houses.house import House, planned_house, seeded_house
from tools.houses.plan import PlanError
from tools.houses.planfile import read_plan

DEBIAN_LIBRARIES = Path("/usr/share/sweethome3d/furniture")


def main(argv: list[str] | None = None) -> None:
    parser = _parser()
    args = parser.parse_args(argv)
    if args.width < 64 or args.width % 2 or args.samples < 1:
        parser.error("--width must be even and at least 64, and --samples at least 1")
    try:
        house = _from_file(args.plan) if args.plan else seeded_house(args.seed)
        if not args.no_render:
            _require_renderer(args.furniture)
        write_scene(house, args.out, images=not args.no_render)
    except (PlanError, OSError) as error:
        sys.exit(str(error))
    if not args.no_render:
        from tools.houses.blender.render import render_house  # Planning works without bpy.

        (args.out / "CREDITS.md").write_text(credits_for(house.plan), encoding="utf-8")
        render_house(house, args.out, width=args.width, samples=args.samples, libraries=args.furniture)
    print(f"{args.out}: {len(house.plan.rooms)} rooms, {len(house.viewpoints)} viewpoints", file=sys.stderr)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m tools.houses", description="Build furnished houses as scenes.")
    build = parser.add_subparsers(required=True, dest="command").add_parser("build", help="write one house to a folder")
    source = build.add_mutually_exclusive_group(required=True)
    source.add_argument("--seed", type=int, metavar="N", help="draw a house at random")
    source.add_argument("--plan", type=Path, metavar="FILE", help="build the house that a TOML plan describes")
    build.add_argument("--out", type=Path, metavar="DIR", required=True, help="the folder, which names the scene")
    images = build.add_mutually_exclusive_group()
    images.add_argument("--width", type=int, default=2048, help="of each panorama, in pixels (default: %(default)s)")
    images.add_argument("--no-render", action="store_true", help="write only the graph and the labels")
    build.add_argument("--samples", type=int, default=2, help="light paths for each pixel (default: %(default)s)")
    build.add_argument(
        "--furniture", type=Path, metavar="DIR", default=DEBIAN_LIBRARIES, help="where the .sh3f files are"
    )
    return parser


def _from_file(path: Path) -> House:
    plan = read_plan(path)
    try:
        return planned_house(plan)
    except PlanError as error:
        raise PlanError(f"{path}: {error}") from error


def _require_renderer(libraries: Path) -> None:
    for archive, _ in LIBRARIES.values():
        if not (libraries / archive).is_file():
            sys.exit(f"{libraries / archive} is missing: install sweethome3d-furniture, or pass --no-render")
    if importlib.util.find_spec("bpy") is None:
        sys.exit("rendering needs Blender's Python module: pip install 'bpy==4.5.*', or pass --no-render")


if __name__ == "__main__":
    main()
