from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from navcore.errors import naming
from navcore.formats.tasks import read_tasks
from navstudy.management import base
from navstudy.services.tasks.task_sets import import_tasks


class Command(base.Command):
    help = "Import tasks in navstudy's format, R2R, FGR2R, REVERIE, RxR or HEAR's. Their scenes must be imported first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--name", required=True, help="what studies will call this task set")

    def run(self, **options: Any) -> None:
        tasks = read_tasks(options["file"])
        with naming(options["file"]):
            task_set = import_tasks(tasks, options["name"])
        self.say(f"Imported {len(tasks):,} tasks as {task_set.name}.")
        if sources := sorted({source for task in tasks for source in task.highlights}):
            self.say(f"Their markup gives these sources of highlights: {', '.join(sources)}.")
