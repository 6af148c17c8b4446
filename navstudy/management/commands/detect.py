from argparse import ArgumentParser
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from navcore.errors import InputError
from navcore.formats.scenes import SceneFolder
from navcore.formats.tasks import read_tasks
from navstudy.management import base


class DetectorCommand(base.Command):
    """What the detector's three commands share. They import torch only when they run."""

    uses_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("tasks", type=Path, help="a file of instructions and routes, in any task format")
        parser.add_argument("--scenes", type=Path, required=True, metavar="DIR", help="graphs, with or without images")
        parser.add_argument("--labels", type=Path, action="append", metavar="FILE", help="labels; may be repeated")

    def execute(self, *args: Any, **options: Any) -> str | None:
        if not all(map(find_spec, ("torch", "open_clip", "safetensors"))):
            raise CommandError("the detector needs torch and open_clip; install navstudy with its `models` extra")
        return super().execute(*args, **options)

    @property
    def cache(self) -> Path:
        return settings.HOME / "embeddings"


class Command(DetectorCommand):
    help = "Score every phrase of each instruction against its route, suggest corrections, and print JSON."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--model", type=Path, metavar="DIR", help="from train_detector; else the default weights")

    def run(self, **options: Any) -> None:
        scenes = SceneFolder(options["scenes"], options["labels"])
        unread: list[dict[str, Any]] = []
        tasks = read_tasks(
            options["tasks"], lambda name, error: unread.append({"instr_id": name, "spans": [], "error": str(error)})
        )

        from detector import Detector
        from navmodels.progress import ProgressBars

        detector = Detector.load(options["model"], self.cache)
        with ProgressBars() as progress:
            annotations = detector.annotate(tasks, scenes, progress)
        items = [a.to_json(task.instruction, detector.threshold) for task, a in zip(tasks, annotations, strict=True)]
        faults = [f"{options['tasks']}: task {a.instr_id}: {a.error}" for a in annotations if a.error]
        faults += [item["error"] for item in unread]
        if len(faults) == len(items) + len(unread):
            raise InputError(faults[0] + (f" (and {len(faults) - 1} more; no task is usable)" if faults[1:] else ""))
        for fault in faults:
            self.say(fault)
        self.print_json(items + unread)
