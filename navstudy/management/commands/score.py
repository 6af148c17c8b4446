from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from navcore.errors import InputError, naming
from navcore.formats.scenes import SceneFolder
from navcore.formats.tasks import read_tasks
from navcore.formats.trajectories import read_trajectories
from navcore.metrics import METRICS, SUCCESS_RADIUS, score_walks
from navstudy.management import base


class Command(base.Command):
    help = "Score any agent's trajectories and print JSON. Needs no database."
    uses_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("trajectories", type=Path)
        parser.add_argument("--scenes", type=Path, required=True, help="a folder that holds the graphs")
        parser.add_argument("--tasks", type=Path, required=True, help="the tasks that the trajectories follow")
        parser.add_argument("--radius", type=float, default=SUCCESS_RADIUS, help="success radius in metres (default 3)")

    def run(self, **options: Any) -> None:
        scenes = SceneFolder(options["scenes"])
        tasks = {task.instr_id: task for task in read_tasks(options["tasks"])}
        ids, walks = zip(*read_trajectories(options["trajectories"]), strict=True)
        with naming(options["trajectories"]):
            for number, instr_id in enumerate(ids, 1):
                if instr_id not in tasks:
                    raise InputError(f"record {number} ({instr_id}): {options['tasks']} has no such task")
            scores = score_walks(scenes, [tasks[instr_id] for instr_id in ids], walks, options["radius"])
        keys = ("instr_id", *METRICS)
        summary = {"n": len(ids), "radius": options["radius"], "tasks_not_attempted": len(tasks.keys() - set(ids))}
        self.print_json(
            {
                "summary": summary | dict(zip(METRICS, scores.mean(axis=0).tolist(), strict=True)),
                "items": [dict(zip(keys, row, strict=True)) for row in zip(ids, *scores.T.tolist(), strict=True)],
            }
        )
