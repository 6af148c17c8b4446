from argparse import ArgumentParser
from typing import Any

from navstudy.management.commands.train_speaker import TrainingCommand


class Command(TrainingCommand):
    help = "Train an ensemble of listeners on routes and their instructions."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--members", type=int, default=10, metavar="N", help="listeners in it (default 10)")
        parser.add_argument("--architecture", choices=("pointer", "attention"), default="pointer")

    def run(self, **options: Any) -> None:
        from speaker.api import train_listeners

        self.train(train_listeners, options, "members", "architecture")
