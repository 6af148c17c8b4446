from argparse import ArgumentParser
from itertools import pairwise
from typing import Any

from navcore.formats.scenes import SceneFolder
from navcore.formats.tasks import read_tasks
from navcore.geometry import bearing
from navcore.scenes import Scene
from navmodels.protocols import Failure
from navmodels.running import follow
from navstudy.backends import OurListeners
from navstudy.management import choosing
from navstudy.management.commands.rerank import SpeakerCommand


class Command(SpeakerCommand):
    help = "Have the listeners follow each instruction, and print trajectories for `score`."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--walks", type=int, metavar="N", help="sample this many; else the likeliest")

    def run(self, **options: Any) -> None:
        scenes, tasks = SceneFolder(options["scenes"], options["labels"]), read_tasks(options["tasks"])
        listener = choosing.chosen_model(options, "listener", OurListeners, scenes, self.say)
        with choosing.running(options["tasks"]) as progress:
            walked = list(zip(tasks, follow(listener, tasks, scenes, progress, options["walks"]), strict=True))
        faults = [
            f"{options['tasks']}: task {t.instr_id}: {own.cause}" for t, own in walked if isinstance(own, Failure)
        ]
        choosing.report_faults(faults, len(tasks), self.say)
        self.print_json(
            [
                {"instr_id": task.instr_id, "trajectory": _trajectory(scenes[task.scan], walk, task.heading)}
                | choosing.provenance(listener)
                for task, own in walked
                if not isinstance(own, Failure)
                for walk in own
            ]
        )


def _trajectory(scene: Scene, walk: list[str], heading: float) -> list[tuple[str, float, float]]:
    """The R2R leaderboard's steps: viewpoint, heading and elevation."""
    headings = [heading, *(bearing(scene.position(here), scene.position(there))[0] for here, there in pairwise(walk))]
    return [(viewpoint, round(facing, 3), 0.0) for viewpoint, facing in zip(walk, headings, strict=True)]
