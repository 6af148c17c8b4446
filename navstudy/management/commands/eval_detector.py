from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from navcore.errors import naming
from navcore.formats.scenes import SceneFolder
from navcore.formats.tasks import read_tasks
from navstudy.management.commands.detect import DetectorCommand


class Command(DetectorCommand):
    help = "Measure the detector on tasks with gold spans, and print JSON."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--model", type=Path, metavar="DIR", help="from train_detector; else the default weights")
        parser.add_argument("--folds", type=int, metavar="N", help="calibrate afresh, cross-validated by route")
        parser.add_argument("--shuffle-views", action="store_true", help="give each viewpoint another one's evidence")

    def run(self, **options: Any) -> None:
        scenes, tasks = SceneFolder(options["scenes"], options["labels"]), read_tasks(options["tasks"])

        from detector import Detector
        from detector.evaluation import evaluate, shuffled
        from navmodels.progress import ProgressBars

        detector = Detector.load(options["model"], self.cache)
        with naming(options["tasks"]), ProgressBars() as bars:
            seen = shuffled(scenes, tasks) if options["shuffle_views"] else scenes
            self.print_json(evaluate(detector, tasks, seen, folds=options["folds"], progress=bars))
