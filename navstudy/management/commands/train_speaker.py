from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path
from typing import Any

from navcore.formats.scenes import SceneFolder
from navcore.formats.tasks import read_tasks
from navstudy.management.choosing import running
from navstudy.management.commands.rerank import SpeakerCommand


class TrainingCommand(SpeakerCommand):
    """What `train_speaker` and `train_listeners` share."""

    def add_model(self, parser: ArgumentParser) -> None:
        parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder for the checkpoint")
        parser.add_argument("--epochs", type=int, metavar="N", help="by default, to suit the data")

    def train(self, train: Callable[..., object], options: dict[str, Any], *own: str) -> None:
        """Call the library's function, with the options that are named in `own` as well as the shared ones."""
        from speaker.sights import Observer

        def left_out(fault: object) -> None:
            self.say(f"Left out: {fault}")

        scenes = SceneFolder(options["scenes"], options["labels"])
        tasks = read_tasks(options["tasks"], lambda _, error: left_out(error))
        settings = {key: options[key] for key in ("out", "seed", "epochs", *own)}
        with running(options["tasks"]) as bars:
            train(tasks, scenes, grounder=Observer(self.cache), progress=bars, left_out=left_out, **settings)
        self.say(f"Wrote {options['out']}")


class Command(TrainingCommand):
    help = "Train the base speaker on routes and their instructions."

    def run(self, **options: Any) -> None:
        from speaker.api import train_speaker

        self.train(train_speaker, options)
