import math
from argparse import ArgumentParser
from itertools import count
from pathlib import Path
from typing import Any

from navcore.errors import InputError, some_of
from navcore.formats.photos import TABLE_NAME, photos_in
from navcore.formats.scene_writer import viewpoints_csv
from navcore.placing.doubts import doubts
from navcore.placing.draft import Draft, Viewpoint
from navcore.placing.matching import place
from navcore.scenes import CAMERA_HEIGHT
from navstudy.management import base
from navstudy.management.progress import progress_bar

NO_FLOOR = "The floor shows too little to measure by, so the scale is rough. Check one distance on the Scenes page."


class Command(base.Command):
    help = "Work out where a folder's 360° photos were taken, and write its viewpoints.csv."
    uses_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path)
        parser.add_argument("--height", type=float, default=CAMERA_HEIGHT, metavar="M", help="of the lens, in metres")

    def run(self, **options: Any) -> None:
        folder, height = options["folder"], options["height"]
        if not 0.1 <= height <= 4:
            raise InputError("--height is the lens above the floor in metres, from 0.1 to 4")
        photos = photos_in(folder)
        draft = Draft(viewpoints=[Viewpoint(name=name) for name in photos], height=height)
        with progress_bar("Reading photos") as reading, progress_bar("Matching") as matching:
            bad = place(draft, photos, lambda stage, *count: (matching if "Match" in stage else reading)(*count))
        for cause in bad.values():
            self.say(f"Left out {cause}")
        kept, *others = draft.islands() or [[]]
        if not kept:
            raise InputError(f"{folder}: no two of its photos overlap enough. Place them by hand on the Scenes page")

        def files(viewpoints: list[Viewpoint]) -> str:
            return some_of([str(photos[v.name].files[0].path.relative_to(folder)) for v in viewpoints], len(photos))

        if loose := [v for v in draft.viewpoints if not v.placed and v.name not in bad]:
            self.say(f"Left out, since they overlap no other photo enough: {files(loose)}")
        for island in others:
            self.say(f"Left out, since they overlap each other but not the rest: {files(island)}")
        draft.viewpoints = sorted(kept, key=lambda viewpoint: viewpoint.name)
        for viewpoint in kept:
            viewpoint.x, viewpoint.y = round(viewpoint.x, 3), round(viewpoint.y, 3)
            viewpoint.turn = math.radians(round(math.degrees(viewpoint.turn), 2))
        for doubt in doubts(draft):
            self.say(NO_FLOOR if doubt.kind == "scale" else doubt.text)
        scene = draft.scene(folder.name, photos, {})
        self._write(folder / TABLE_NAME, viewpoints_csv(scene, lambda file: file.path.relative_to(folder).as_posix()))
        self.say(f"Placed {len(kept)} of {len(photos)} photos, with {sum(map(len, scene.links)) // 2} links.")

    def _write(self, table: Path, text: str) -> None:
        """A table that was there may hold someone's measurements, so it is kept."""
        try:
            new = table.with_name(f".{table.name}")
            new.write_text(text, encoding="utf-8")
            if table.exists() and table.read_bytes() != new.read_bytes():
                kept = next(path for n in count(1) if not (path := table.with_name(f"viewpoints.{n}.csv")).exists())
                table.rename(kept)
                self.say(f"The earlier {table.name} is now {kept.name}.")
            new.replace(table)
        except OSError as error:
            raise InputError(f"{table}: cannot be written ({error.strerror})") from None
