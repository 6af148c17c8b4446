from argparse import ArgumentParser
from functools import partial
from pathlib import Path
from typing import Any

from navcore.errors import InputError
from navcore.formats.scenes import SceneFolder
from navcore.formats.task_writing import task_record
from navcore.formats.tasks import read_tasks
from navmodels.running import speak
from navstudy.backends import OurSpeaker
from navstudy.management import choosing
from navstudy.management.commands.rerank import SpeakerCommand
from speaker.routes import sample_routes


class Command(SpeakerCommand):
    help = "Write candidate instructions for each route, the greedy one first, and print them as a task file."
    role = "speaker"

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--speaker", choices=("trained", "grammar"), help="the grammar, unless --model is given")
        parser.add_argument("--candidates", type=int, metavar="N", help="for each route (default 11 from ours, else 1)")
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

        if options["speaker"] and not choosing.is_ours(options):
            raise InputError("--speaker chooses between our own two")
        ours = partial(OurSpeaker, kind=options["speaker"])
        speaker = choosing.chosen_model(options, "speaker", ours, scenes, self.say)
        usual = 11 if choosing.is_ours(options) else 1
        with choosing.running(options["tasks"]) as progress:
            count = usual if options["candidates"] is None else options["candidates"]
            spoken, failed = speak(speaker, routes, scenes, progress, count)
        faults = [f"route {path_id}: {cause}" for path_id, cause in failed.items()]
        choosing.report_faults(faults, len({route.path_id for route in routes}), self.say)
        self.print_json([task_record(task) for task in spoken])
