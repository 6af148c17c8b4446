from argparse import ArgumentParser
from dataclasses import asdict, fields
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from navcore.errors import InputError
from navmodels.progress import ProgressBars
from navstudy.management import base
from speaker.pex import DEFAULT_MODEL, PRECISIONS
from speaker.pex.files import read_cases
from speaker.pex.question import Question
from speaker.pex.run.settings import STEPS, Settings, flag

SCORE = "Print each explanation's PEX as JSON."
RUN = "Do every step that is left, and write report.md and report.json."


class Command(base.Command):
    help = (
        "Measure how far explanations support the predictions that they explain (PEX), and train a model to raise it."
    )
    uses_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        for action, meaning in {"score": SCORE, **STEPS, "run": RUN}.items():
            own = actions.add_parser(action, help=meaning, description=meaning)
            (_score_arguments if action == "score" else _step_arguments)(own)
            own.add_argument("--device", default="auto", help="such as cpu or cuda:0; a GPU if there is one")

    def run(self, **options: Any) -> None:
        if not all(map(find_spec, ("torch", "transformers", "peft"))):
            raise InputError("PEX needs torch, transformers and peft; install navstudy with its `models` extra")
        (self.score if options["action"] == "score" else self.do_steps)(options)

    def score(self, options: dict[str, Any]) -> None:
        question = Question.parse(options["question"], options["labels"])
        if options["text_tokens"] is not None:
            Settings(text_tokens=options["text_tokens"])  # refuses a length below 1
        cases = read_cases(options["file"], question)

        from speaker.pex.model import LanguageModel
        from speaker.pex.scoring import Scorer

        model = LanguageModel.load(options["model"], options["device"], options["precision"], options["adapter"])
        with ProgressBars() as progress:
            scorer = Scorer(model, question, options["text_tokens"])
            scores = scorer.score(cases, unadjusted=options["unadjusted"], progress=progress)
        if cut := sum(score.truncated for score in scores):
            self.say(f'{options["file"]}: {cut} of {len(scores)} records were truncated; each has "truncated": true')
        self.print_json([{key: value for key, value in asdict(score).items() if value is not None} for score in scores])

    def do_steps(self, options: dict[str, Any]) -> None:
        from speaker.pex.run.folder import Run
        from speaker.pex.run.report import outcome, write_report
        from speaker.pex.run.steps import do

        changes = {setting.name: options[setting.name] for setting in fields(Settings)}
        changes = {name: value for name, value in changes.items() if value is not None}
        with ProgressBars() as progress:
            run = Run.open(
                options["out"],
                options["file"],
                changes,
                redo=options["redo"],
                device=options["device"],
                progress=progress,
            )
            for step in STEPS if options["action"] == "run" else [options["action"]]:
                do(run, step)
        if run.is_done("evaluate"):
            self.say("\n".join([*outcome(write_report(run)), f"The report is {run.folder / 'report.md'}"]))
        else:
            self.say(f"The files are in {run.folder}")


def _score_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="CSV or JSON Lines with text, explanation and optionally prediction")
    parser.add_argument("--labels", required=True, metavar="A,B", help="the two answers")
    parser.add_argument("--question", required=True, metavar="TEXT", help="what is asked about each text")
    parser.add_argument("--model", default=DEFAULT_MODEL, metavar="NAME", help="on huggingface.co, or a folder")
    parser.add_argument("--adapter", type=Path, action="append", default=[], metavar="DIR", help="a LoRA adapter")
    parser.add_argument("--precision", choices=PRECISIONS, default="auto")
    parser.add_argument("--text-tokens", type=int, metavar="N", help="cut texts to this length; else only to fit")
    parser.add_argument("--unadjusted", action="store_true", help="also give log M(e | q, a) - log M(e | q, not a)")


def _step_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, nargs="?", help="labelled texts as CSV or JSON Lines, to start a run")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the run's folder; it keeps the flags")
    parser.add_argument("--redo", action="store_true", help="delete the steps that a changed flag outdates")
    groups = {step: parser.add_argument_group(f"settings of {step}") for step in STEPS}
    for setting in fields(Settings):
        default = f" (default {setting.default})" if setting.default != "" else ""
        groups[setting.metadata["step"]].add_argument(
            flag(setting.name), type=type(setting.default), help=setting.metadata["help"] + default
        )
