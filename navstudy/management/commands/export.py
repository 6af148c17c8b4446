from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from navstudy.management import base
from navstudy.services.export import Selection, write_export
from navstudy.services.studies.lifecycle import study_named
from navstudy.services.studies.rehearsals import with_dry_run


class Command(base.Command):
    help = "Write a study's results into a folder, with all that it takes to repeat the analysis and the study."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--out", type=Path, required=True, metavar="DIR")
        parser.add_argument("--identified", action="store_true", help="add recruitment platforms' ids to participants")
        parser.add_argument("--simulated", action="store_true", help="export the dry run instead of people's results")
        parser.add_argument("--no-logs", action="store_true", help="leave out the event logs, which are most of it")

    def run(self, **options: Any) -> None:
        study = study_named(options["slug"])
        if options["simulated"] and (rehearsed := with_dry_run(study)) != study:
            self.say("This dry run is out of date: the draft has changed since.")
            study = rehearsed
        selection = Selection(study, options["simulated"], options["identified"], logs=not options["no_logs"])
        trials, names = write_export(selection, options["out"])
        self.say(f"Wrote {trials:,} trials in {len(names)} files to {options['out']}.")
