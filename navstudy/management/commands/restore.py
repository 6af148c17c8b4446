from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings

from navstudy.management import base
from navstudy.services.backups import restore


class Command(base.Command):
    help = "Fill a new home from a backup."
    uses_database = False  # it is migrated after it has been filled

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def run(self, **options: Any) -> None:
        restore(options["file"])
        base.migrate()
        self.say(f"Restored into {settings.HOME}. Bonuses that were paid after the backup was made are not in it.")
