from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from navstudy.management import base
from navstudy.services.export import Selection, write_export
from navstudy.services.studies.lifecycle import study_named


class Command(base.Command):
    help = "Write a study's results, its frozen configuration and a codebook into a folder."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--out", type=Path, required=True, metavar="DIR")
        parser.add_argument("--identified", action="store_true", help="add recruitment platforms' ids to participants")
        parser.add_argument("--simulated", action="store_true", help="export the dry run instead of people's results")

    def run(self, **options: Any) -> None:
        selection = Selection(study_named(options["slug"]), options["simulated"], options["identified"])
        names = write_export(selection, options["out"])
        self.say(f"Wrote {selection.trials().counted().count():,} trials in {len(names)} files to {options['out']}.")
