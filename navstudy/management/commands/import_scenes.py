import math
import shlex
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from navcore.errors import InputError, some_of
from navcore.formats.records import number_field
from navcore.formats.scenes import SceneFolder
from navcore.scenes import Labels, Scene
from navstudy.management import base
from navstudy.management.progress import progress_bar
from navstudy.services.scenes.store import import_scenes


class Command(base.Command):
    help = "Import a Matterport3D root, graphs, folders of 360° photos with a viewpoints.csv, or a virtual tour."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path)
        parser.add_argument("--labels", type=Path, action="append", metavar="FILE", help="labels; may be repeated")
        parser.add_argument("--only", nargs="+", metavar="SCENE", help="import just these scenes")
        parser.add_argument(
            "--distance", nargs=3, metavar=("A", "B", "METRES"), help="between two of a tour's photos, for its scale"
        )

    def run(self, **options: Any) -> None:
        folder = SceneFolder(options["folder"], options["labels"])
        names = list(dict.fromkeys(options["only"] or folder))
        if unknown := [name for name in names if name not in folder]:
            raise InputError(f"{options['folder']}: holds no scene named {unknown[0]}")
        scenes = [folder[name] for name in names]
        if options["distance"]:
            _scale(scenes, *options["distance"])
        if folder.without_graphs and not options["only"]:
            self.say(folder.where_graphs_go())
        with progress_bar("Cutting panoramas") as progress:
            rows = import_scenes(scenes, progress)
        viewpoints, panoramas = sum(len(s.viewpoints) for s in scenes), sum(len(row.panoramas) for row in rows)
        self.say(f"Imported {len(rows)} scenes: {viewpoints:,} viewpoints, {panoramas:,} of them with panoramas.")
        labelled = sum(labels != Labels() for scene in scenes for labels in scene.labels.values())
        if labelled or options["labels"]:
            self.say(f"{labelled:,} of the {viewpoints:,} viewpoints got labels.")
        for scene in (scene for scene in scenes if not scene.scale_known):
            self.say(
                f"The scale of {scene.name} is unknown, so no study can be launched in it yet. Type one distance on "
                f"its page, or import it again with --distance {shlex.join(scene.viewpoints[:2])} METRES."
            )


def _scale(scenes: Sequence[Scene], first: str, second: str, metres: str) -> None:
    if len(scenes) != 1 or scenes[0].scale_known:
        raise InputError("--distance is for one tour, which gives no distances itself")
    [scene] = scenes
    if first == second or not {first, second} <= scene.index.keys():
        raise InputError(f"--distance should name two of the tour's photos: {some_of(scene.viewpoints, 30)}")
    if not 0.01 <= (real := number_field({"--distance": metres.replace(",", ".")}, "--distance")) <= 10_000:
        raise InputError("--distance should be between 0.01 and 10,000 metres")
    scene.positions[:, :2] *= real / max(math.dist(scene.position(first), scene.position(second)), 0.01)
    scene.scale_known = True
