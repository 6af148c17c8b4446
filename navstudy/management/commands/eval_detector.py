from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from navcore.errors import InputError, naming
from navcore.formats.scenes import SceneFolder
from navcore.formats.tasks import read_tasks
from navcore.formats.verdicts import read_predictions
from navcore.tasks import Task
from navcore.verdicts import Verdict
from navmodels.running import detect
from navstudy.backends import OurDetector, require_models
from navstudy.management import choosing
from navstudy.management.commands.detect import DetectorCommand


class Command(DetectorCommand):
    help = "Measure a detector, or a file of its predictions, on tasks with gold spans, and print JSON."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("tasks", type=Path, help="instructions and routes with gold spans, in any task format")
        self.add_scenes(parser, required=False)
        parser.add_argument("--predictions", type=Path, metavar="FILE", help="as `detect` prints; then no model runs")
        parser.add_argument("--folds", type=int, metavar="N", help="calibrate afresh, cross-validated by route")
        parser.add_argument("--shuffle-views", action="store_true", help="give each viewpoint another one's evidence")
        choosing.add_model_arguments(parser, "detector")

    def run(self, **options: Any) -> None:
        require_models("Measuring a detector")
        tasks, ours = read_tasks(options["tasks"]), choosing.is_ours(options)
        if unlabelled := [task.instr_id for task in tasks if task.gold is None]:
            raise InputError(
                f"{options['tasks']}: task {unlabelled[0]} has no gold labels: give it gold_spans, or HEAR's id2label"
            )
        if options["predictions"]:
            if not ours or options["model"] or options["folds"] or options["shuffle_views"]:
                raise InputError("--predictions takes the place of a model, so leave out the options that run one")
            return self.report(tasks, read_predictions(options["predictions"], tasks), options)
        if not options["scenes"]:
            raise InputError("give --scenes DIR to run a model, or --predictions FILE")
        if options["folds"] and not ours:
            raise InputError("--folds calibrates our own detector")

        from detector.evaluation import evaluate, shuffled

        scenes = SceneFolder(options["scenes"], options["labels"])
        seen = shuffled(scenes, tasks) if options["shuffle_views"] else scenes
        model = choosing.chosen_model(options, "detector", OurDetector, scenes, self.say)
        with naming(options["tasks"]), choosing.running(None) as progress:
            if ours:
                return self.print_json(evaluate(model.detector, tasks, seen, folds=options["folds"], progress=progress))
            verdicts = detect(model, tasks, seen, progress)
        self.report(tasks, verdicts, options)

    def report(self, tasks: Sequence[Task], verdicts: Sequence[Verdict], options: dict[str, Any]) -> None:
        """As for our own detector, the errors in a task that was not judged count as missed."""
        from detector import Annotation
        from detector.evaluation import report
        from detector.outcomes import Outcomes

        pairs = list(zip(tasks, verdicts, strict=True))
        errors = {task.instr_id: verdict.error for task, verdict in pairs if verdict.error}
        choosing.report_faults([f"task {name}: {error}" for name, error in errors.items()], len(tasks), self.say)
        annotations = [
            Annotation(task.instr_id, verdict.on_phrases(task.instruction, task.spans), "geometry", verdict.error)
            for task, verdict in pairs
        ]
        with naming(options["tasks"]):
            measures = report(Outcomes.of(tasks, annotations, [verdict.threshold for verdict in verdicts]))
        first = next(verdict for verdict in verdicts if not verdict.error)
        self.print_json(measures | {"version": first.version, "model": first.model, "errors": errors})
