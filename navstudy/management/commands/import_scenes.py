from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from navcore.errors import InputError
from navcore.formats.scenes import SceneFolder
from navcore.scenes import Labels
from navstudy.management import base
from navstudy.management.progress import progress_bar
from navstudy.services.scenes.store import import_scenes


class Command(base.Command):
    help = "Import a Matterport3D root, a folder of graphs, or folders of 360° photos with a viewpoints.csv."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path)
        parser.add_argument("--labels", type=Path, action="append", metavar="FILE", help="labels; may be repeated")
        parser.add_argument("--only", nargs="+", metavar="SCENE", help="import just these scenes")

    def run(self, **options: Any) -> None:
        folder = SceneFolder(options["folder"], options["labels"])
        names = list(dict.fromkeys(options["only"] or folder))
        if unknown := [name for name in names if name not in folder]:
            raise InputError(f"{options['folder']}: holds no scene named {unknown[0]}")
        scenes = [folder[name] for name in names]
        if folder.without_graphs and not options["only"]:
            self.say(folder.where_graphs_go())
        with progress_bar("Cutting panoramas") as progress:
            rows = import_scenes(scenes, progress)
        viewpoints, panoramas = sum(len(s.viewpoints) for s in scenes), sum(len(row.panoramas) for row in rows)
        self.say(f"Imported {len(rows)} scenes: {viewpoints:,} viewpoints, {panoramas:,} of them with panoramas.")
        labelled = sum(labels != Labels() for scene in scenes for labels in scene.labels.values())
        if labelled or options["labels"]:
            self.say(f"{labelled:,} of the {viewpoints:,} viewpoints got labels.")
