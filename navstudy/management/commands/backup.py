from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from navstudy.management import base
from navstudy.services import health
from navstudy.services.backups import back_up


class Command(base.Command):
    help = "Save the database, the secret and the panoramas in one file. Safe while a study is running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def run(self, **options: Any) -> None:
        back_up(options["file"])
        self.say(f"Wrote {options['file']}. It holds participants' data and the site's secret, so keep it private.")
        for problem in health.lost_images():
            self.say(f"{problem.text} The backup lacks them too.")
