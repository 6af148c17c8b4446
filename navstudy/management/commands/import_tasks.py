from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from navcore.errors import naming
from navcore.formats.tasks import read_tasks
from navstudy.management import base
from navstudy.services.tasks.task_sets import checked_name, import_report, import_tasks, is_taken


class Command(base.Command):
    help = "Import tasks from CSV, a workbook, or JSON as navstudy, R2R, REVERIE, RxR or HEAR write it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--name", required=True, help="what studies will call this task set")

    def run(self, **options: Any) -> None:
        tasks = read_tasks(options["file"])
        with naming(options["file"]):
            repeated = is_taken(checked_name(options["name"]), None)
            task_set = import_tasks(tasks, options["name"])
        self.say(import_report(tasks, task_set.name, repeated=repeated))
