from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from navcore.errors import InputError
from navcore.formats.scenes import SceneFolder
from navcore.formats.task_writing import task_record
from navcore.formats.tasks import read_tasks
from navstudy.management.commands.rerank import SpeakerCommand
from speaker.routes import sample_routes


class Command(SpeakerCommand):
    help = "Write candidate instructions for each route, the greedy one first, and print them as a task file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--speaker", choices=("trained", "grammar"), default="trained")
        parser.add_argument("--candidates", type=int, default=11, metavar="N", help="for each route (default 11)")
        parser.add_argument("--routes", type=int, metavar="N", help="sample this many in each scene, in place of TASKS")

    def add_tasks(self, parser: ArgumentParser) -> None:
        parser.add_argument("tasks", type=Path, nargs="?", help="routes in any task format; their text is ignored")

    def run(self, **options: Any) -> None:
        if (options["tasks"] is None) == (options["routes"] is None):
            raise InputError("give either a file of routes or --routes N")
        scenes = SceneFolder(options["scenes"], options["labels"])
        if options["tasks"]:
            routes = read_tasks(options["tasks"])
        else:
            routes = [
                task for scene in scenes.values() for task in sample_routes(scene, options["routes"], options["seed"])
            ]

        from speaker.api import speak

        with self.settings(options) as settings:
            spoken = speak(routes, scenes, speaker=options["speaker"], candidates=options["candidates"], **settings)
        self.print_json([task_record(task) for task in spoken])
