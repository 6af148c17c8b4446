from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from navcore.formats.scenes import SceneFolder
from navcore.formats.tasks import read_tasks
from navstudy.management.commands.detect import DetectorCommand


class Command(DetectorCommand):
    help = (
        "Train the detector on correct instructions. Run it again after an interruption to go on from the last epoch."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder for the checkpoint")
        parser.add_argument("--calibrate", type=Path, metavar="GOLD", help="tasks with gold spans, for the threshold")
        parser.add_argument("--seed", type=int, default=0)
        parser.add_argument("--epochs", type=int, metavar="N", help="of each stage; by default, to suit the data")
        parser.add_argument("--without", choices=("vision", "geometry", "contrastive"), help="train an ablation")

    def run(self, **options: Any) -> None:
        scenes = SceneFolder(options["scenes"], options["labels"])
        tasks = read_tasks(options["tasks"], lambda _, error: self.say(f"Left out: {error}"))
        gold = read_tasks(options["calibrate"]) if options["calibrate"] else None

        from detector.training.config import TrainingConfig
        from detector.training.pipeline import train
        from navmodels.grounding.grounder import Grounder
        from navmodels.progress import ProgressBars

        config = TrainingConfig(options["seed"], options["epochs"], options["without"])
        with ProgressBars() as bars:
            trained = train(
                tasks, scenes, options["out"], config, gold=gold, grounder=Grounder(self.cache), progress=bars
            )
        for reason, count in trained.training["skipped"].items():
            self.say(f"Left out {count}: {reason}")
        self.say(f"Wrote {options['out']}: version {trained.version}, threshold {trained.calibration.threshold}")
