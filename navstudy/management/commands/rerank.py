from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from navcore.errors import InputError
from navcore.formats.scenes import SceneFolder
from navcore.formats.task_writing import task_record
from navcore.formats.tasks import read_tasks
from navmodels.progress import ProgressBars
from navstudy.management.commands.detect import DetectorCommand
from speaker.audiences import AUDIENCES


class SpeakerCommand(DetectorCommand):
    """What the speaker's five commands share."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        self.add_tasks(parser)
        parser.add_argument("--scenes", type=Path, required=True, metavar="DIR", help="graphs, with or without images")
        parser.add_argument("--labels", type=Path, action="append", metavar="FILE", help="labels; may be repeated")
        parser.add_argument("--seed", type=int, default=0)
        self.add_model(parser)

    def add_tasks(self, parser: ArgumentParser) -> None:
        parser.add_argument("tasks", type=Path, help="instructions and routes, in any task format")

    def add_model(self, parser: ArgumentParser) -> None:
        parser.add_argument("--model", type=Path, metavar="DIR", help="from training; else the default weights")
        parser.add_argument("--audience", metavar="NAME", help=f"{', '.join(AUDIENCES)}, or a profile's TOML file")

    @contextmanager
    def settings(self, options: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """The keywords that `speak`, `rerank` and `follow` share."""
        with ProgressBars() as bars, naming_tasks(options["tasks"]):
            yield {key: options[key] for key in ("model", "audience", "seed")} | {"cache": self.cache, "progress": bars}


@contextmanager
def naming_tasks(path: Path | None) -> Iterator[None]:
    """The library names a task that is at fault, but does not know its file."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}" if path and str(error).startswith("task ") else str(error)) from None


class Command(SpeakerCommand):
    help = "Score candidates that share a path_id by how well simulated listeners follow them, and print JSON."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--walks", type=int, default=10, metavar="N", help="for each listener (default 10)")
        parser.add_argument("--speaker-weight", type=float, default=0, metavar="W", help="of the speaker's probability")
        parser.add_argument("--speaker-model", type=Path, metavar="DIR", help="for that; else the default weights")
        parser.add_argument("--detector-weight", type=float, default=0, metavar="W", help="of the detector's score")
        parser.add_argument("--detector-model", type=Path, metavar="DIR", help="for that; else the default weights")
        parser.add_argument("--chosen", action="store_true", help="print the chosen candidates as a task file instead")

    def run(self, **options: Any) -> None:
        scenes, tasks = SceneFolder(options["scenes"], options["labels"]), read_tasks(options["tasks"])

        from speaker.api import Weights, rerank

        weights = Weights(*(options[f"{by}_{part}"] for part in ("weight", "model") for by in ("speaker", "detector")))
        with self.settings(options) as settings:
            results = rerank(tasks, scenes, weights=weights, walks=options["walks"], **settings)
        chosen = [task_record(task) for task, result in zip(tasks, results, strict=True) if result.chosen]
        self.print_json(chosen if options["chosen"] else results)
