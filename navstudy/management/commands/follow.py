from argparse import ArgumentParser
from itertools import pairwise
from typing import Any

from navcore.formats.scenes import SceneFolder
from navcore.formats.tasks import read_tasks
from navcore.geometry import bearing
from navcore.scenes import Scene
from navstudy.management.commands.rerank import SpeakerCommand


class Command(SpeakerCommand):
    help = "Have the listeners follow each instruction, and print trajectories for `score`."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--walks", type=int, metavar="N", help="sample this many; else the ensemble's likeliest")

    def run(self, **options: Any) -> None:
        scenes, tasks = SceneFolder(options["scenes"], options["labels"]), read_tasks(options["tasks"])

        from speaker.api import follow

        with self.settings(options) as settings:
            walks = follow(tasks, scenes, walks=options["walks"], **settings)
        self.print_json(
            [
                {"instr_id": task.instr_id, "trajectory": _trajectory(scenes[task.scan], walk, task.heading)}
                for task, own in zip(tasks, walks, strict=True)
                for walk in own
            ]
        )


def _trajectory(scene: Scene, walk: list[str], heading: float) -> list[tuple[str, float, float]]:
    """The R2R leaderboard's steps: viewpoint, heading and elevation."""
    headings = [heading, *(bearing(scene.position(here), scene.position(there))[0] for here, there in pairwise(walk))]
    return [(viewpoint, round(facing, 3), 0.0) for viewpoint, facing in zip(walk, headings, strict=True)]
