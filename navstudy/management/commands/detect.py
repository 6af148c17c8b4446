from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from navcore.formats.scenes import SceneFolder
from navcore.formats.tasks import read_tasks
from navcore.formats.verdicts import prediction_record
from navmodels.running import detect
from navstudy.backends import OurDetector, has_models
from navstudy.management import base, choosing


class DetectorCommand(base.Command):
    """What the commands of the models share. They import torch only when they run one of ours."""

    uses_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("tasks", type=Path, help="a file of instructions and routes, in any task format")
        self.add_scenes(parser)

    def add_scenes(self, parser: ArgumentParser, *, required: bool = True) -> None:
        parser.add_argument("--scenes", type=Path, required=required, metavar="DIR", help="graphs, and any images")
        parser.add_argument("--labels", type=Path, action="append", metavar="FILE", help="labels; may be repeated")

    def execute(self, *args: Any, **options: Any) -> str | None:
        if not (has_models() or options.get("endpoint") or options.get("backend")):
            raise CommandError("our models need torch and open_clip; install navstudy with its `models` extra")
        return super().execute(*args, **options)

    @property
    def cache(self) -> Path:
        return settings.HOME / "embeddings"


class Command(DetectorCommand):
    help = "Score every phrase of each instruction against its route, suggest corrections, and print JSON."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        choosing.add_model_arguments(parser, "detector")

    def run(self, **options: Any) -> None:
        scenes = SceneFolder(options["scenes"], options["labels"])
        unread: list[dict[str, Any]] = []
        tasks = read_tasks(
            options["tasks"], lambda name, error: unread.append({"instr_id": name, "spans": [], "error": str(error)})
        )
        detector = choosing.chosen_model(options, "detector", OurDetector, scenes, self.say)
        with choosing.running(options["tasks"]) as progress:
            verdicts = detect(detector, tasks, scenes, progress)
        items = [prediction_record(*pair) | choosing.provenance(detector) for pair in zip(tasks, verdicts, strict=True)]
        faults = [f"{options['tasks']}: task {item['instr_id']}: {item['error']}" for item in items if item["error"]]
        choosing.report_faults(faults + [item["error"] for item in unread], len(items) + len(unread), self.say)
        self.print_json(items + unread)
