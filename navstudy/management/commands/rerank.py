from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from navcore.errors import InputError
from navcore.formats.scenes import SceneFolder
from navcore.formats.task_writing import task_record
from navcore.formats.tasks import read_tasks
from navcore.tasks import Task, by_route
from navmodels.protocols import Failure, Role, Scenes
from navmodels.running import mean_ndtw
from navstudy.backends import OurListeners
from navstudy.management import choosing
from navstudy.management.commands.detect import DetectorCommand
from speaker.audiences import AUDIENCES

WALKS = 10


class SpeakerCommand(DetectorCommand):
    """What the speaker's five commands share."""

    role: Role = "listener"

    def add_arguments(self, parser: ArgumentParser) -> None:
        self.add_tasks(parser)
        self.add_scenes(parser)
        parser.add_argument("--seed", type=int, default=0)
        self.add_model(parser)

    def add_tasks(self, parser: ArgumentParser) -> None:
        parser.add_argument("tasks", type=Path, help="instructions and routes, in any task format")

    def add_model(self, parser: ArgumentParser) -> None:
        parser.add_argument("--audience", metavar="NAME", help=f"{', '.join(AUDIENCES)}, or a profile's TOML file")
        choosing.add_model_arguments(parser, self.role)


class Command(SpeakerCommand):
    help = "Score candidates that share a path_id by how well simulated listeners follow them, and print JSON."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--walks", type=int, metavar="N", help=f"default {WALKS} for each of ours, else one")
        parser.add_argument("--speaker-weight", type=float, default=0, metavar="W", help="of the speaker's probability")
        parser.add_argument("--speaker-model", type=Path, metavar="DIR", help="for that; else the default weights")
        parser.add_argument("--detector-weight", type=float, default=0, metavar="W", help="of the detector's score")
        parser.add_argument("--detector-model", type=Path, metavar="DIR", help="for that; else the default weights")
        parser.add_argument("--chosen", action="store_true", help="print the chosen candidates as a task file instead")

    def run(self, **options: Any) -> None:
        scenes, tasks = SceneFolder(options["scenes"], options["labels"]), read_tasks(options["tasks"])
        results = (self.by_ours if choosing.is_ours(options) else self.by_another)(tasks, scenes, options)
        chosen = [task_record(task) for task, result in zip(tasks, results, strict=True) if result["chosen"]]
        self.print_json(chosen if options["chosen"] else results)

    def by_ours(self, tasks: Sequence[Task], scenes: Scenes, options: dict[str, Any]) -> list[dict[str, Any]]:
        """Ours are an ensemble, and their score can be weighted by the speaker's and the detector's."""
        from speaker.api import Weights, rerank

        weights = Weights(*(options[f"{by}_{part}"] for part in ("weight", "model") for by in ("speaker", "detector")))
        settings: dict[str, Any] = {key: options[key] for key in ("model", "audience", "seed")} | {"cache": self.cache}
        walks = WALKS if options["walks"] is None else options["walks"]
        with choosing.running(options["tasks"]) as progress:
            return list(map(vars, rerank(tasks, scenes, weights=weights, walks=walks, progress=progress, **settings)))

    def by_another(self, tasks: Sequence[Task], scenes: Scenes, options: dict[str, Any]) -> list[dict[str, Any]]:
        """A route with a candidate that could not be scored has none chosen."""
        if options["speaker_weight"] or options["detector_weight"]:
            raise InputError("--speaker-weight and --detector-weight go with our own listeners")
        listener = choosing.chosen_model(options, "listener", OurListeners, scenes, self.say)
        with choosing.running(options["tasks"]) as progress:
            found = mean_ndtw(listener, tasks, scenes, progress, options["walks"])
        errors = {number: score.cause for number, score in enumerate(found) if isinstance(score, Failure)}
        scores = {number: score for number, score in enumerate(found) if not isinstance(score, Failure)}
        faults = [f"{options['tasks']}: task {tasks[number].instr_id}: {cause}" for number, cause in errors.items()]
        choosing.report_faults(faults, len(tasks), self.say)
        best = {max(own, key=scores.__getitem__) for own in by_route(tasks, scenes) if errors.keys().isdisjoint(own)}
        return [
            {"instr_id": task.instr_id, "path_id": task.path_id, "score": scores.get(number), "chosen": number in best}
            | {"error": errors.get(number)}
            | choosing.provenance(listener)
            for number, task in enumerate(tasks)
        ]
