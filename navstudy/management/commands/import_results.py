from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from navcore.errors import naming
from navcore.formats.hear import parse_released_trials
from navcore.formats.records import read_json
from navcore.formats.tasks import read_tasks
from navstudy.management import base
from navstudy.services.studies.released import import_results


class Command(base.Command):
    help = "Load HEAR's released trials as a closed study, scoring each walk again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--study", required=True, metavar="SLUG")

    def run(self, **options: Any) -> None:
        with naming(options["file"]):
            trials = parse_released_trials(read_json(options["file"]))
        tasks = read_tasks(options["file"])
        with naming(options["file"]):
            study, differences = import_results(tasks, trials, options["study"])
        self.say(
            f"Imported {len(trials):,} trials as {study.slug}; {len(differences)} differ from their published scores."
        )
        for difference in differences:
            self.say(f"  {difference}")
