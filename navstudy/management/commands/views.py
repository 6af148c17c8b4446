import shutil
import tempfile
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

import orjson
from django.conf import settings

from navcore.errors import InputError, naming
from navcore.formats.scenes import SceneFolder
from navcore.formats.tasks import read_tasks
from navcore.tasks import check_route
from navmodels.progress import ProgressBars
from navmodels.views import FOV, SIZE, Picture, Views, route_steps
from navstudy.management import base


class Command(base.Command):
    help = "Write pictures of each route as its walker sees it, with index.json, for a model of your own."
    uses_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("tasks", type=Path, help="routes in any task format")
        parser.add_argument("--scenes", type=Path, required=True, metavar="DIR", help="graphs with their images")
        parser.add_argument("--out", type=Path, required=True, metavar="DIR")
        parser.add_argument("--size", type=int, default=SIZE, metavar="PIXELS", help=f"each side (default {SIZE})")

    def run(self, **options: Any) -> None:
        scenes, views = SceneFolder(options["scenes"]), Views(settings.HOME, options["size"])
        index, pictures = [], {}
        for task in read_tasks(options["tasks"]):
            with naming(f"{options['tasks']}: task {task.instr_id}"):
                check_route(task, scenes)
                scene, entries = scenes[task.scan], []
                for step in route_steps(scene, task):
                    if step.viewpoint not in scene.panoramas:
                        raise InputError(f"viewpoint {step.viewpoint} of scene {task.scan} has no panorama")
                    picture = views.picture(scene.panoramas[step.viewpoint], step.heading)
                    pictures[picture.key] = picture
                    entries.append({"image": f"images/{picture.key}.jpg", **vars(step)})
            named = {key: getattr(task, key) for key in ("instr_id", "path_id", "scan", "instruction")}
            index.append(named | {"fov": FOV, "views": entries})
        try:
            _write(options["out"], pictures, index)
        except OSError as error:
            raise InputError(f"{options['out']}: cannot be written ({error.strerror})") from None
        self.say(f"Wrote {len(pictures):,} pictures for {len(index):,} tasks, and {options['out'] / 'index.json'}.")


def _write(out: Path, pictures: dict[str, Picture], index: list[dict[str, Any]]) -> None:
    """Nothing appears until every picture is made. In the order of their keys, each panorama is decoded once."""
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out if out.is_dir() else out.parent, prefix=".views-") as draft:
        with ProgressBars() as progress:
            for done, key in enumerate(sorted(pictures), 1):
                Path(draft, f"{key}.jpg").write_bytes(pictures[key].jpeg())
                progress("Pictures", done, len(pictures))
        (out / "images").mkdir(parents=True, exist_ok=True)
        for file in Path(draft).iterdir():
            shutil.move(file, out / "images" / file.name)
    (out / "index.json").write_bytes(orjson.dumps(index, option=orjson.OPT_INDENT_2))
