from argparse import ArgumentParser
from collections import Counter
from pathlib import Path
from typing import Any

from navcore.errors import InputError, naming
from navcore.formats.reverie import boxes_beside, read_visibility
from navcore.formats.scenes import SceneFolder
from navcore.formats.tasks import read_tasks
from navcore.formats.trajectories import read_trajectories
from navcore.metrics import METRICS, SUCCESS_RADIUS, score_by_sight, score_walks
from navstudy.management import base

NO_BOXES = (
    "REVERIE counts a success only where the object is visible, so its tasks have no success, oracle_success, spl or "
    "sdtw here. Give its BBox folder with --boxes."
)


class Command(base.Command):
    help = "Score any agent's trajectories and print JSON. Needs no database."
    uses_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("trajectories", type=Path)
        parser.add_argument("--scenes", type=Path, required=True, help="a folder that holds the graphs")
        parser.add_argument("--tasks", type=Path, required=True, help="the tasks that the trajectories follow")
        parser.add_argument("--radius", type=float, default=SUCCESS_RADIUS, help="success radius in metres (default 3)")
        parser.add_argument("--skip-unknown", action="store_true", help="leave out walks of tasks not in --tasks")
        parser.add_argument("--boxes", type=Path, help="REVERIE's BBox folder or BBoxes.json, if not beside --tasks")

    def run(self, **options: Any) -> None:
        scenes = SceneFolder(options["scenes"])
        tasks = {task.instr_id: task for task in read_tasks(options["tasks"])}
        records = read_trajectories(options["trajectories"])
        with naming(options["trajectories"]):
            unknown = [(number, name) for number, (name, _) in enumerate(records, 1) if name not in tasks]
            if unknown and (len(unknown) == len(records) or not options["skip_unknown"]):
                advice = f"To score the other {len(records) - len(unknown):,} walks alone, add --skip-unknown"
                if len(unknown) == len(records):
                    advice = f"No id matches; the tasks have ids such as {next(iter(tasks))}"
                raise InputError(
                    f"record {unknown[0][0]} ({unknown[0][1]}): {options['tasks']} has no such task. {advice}"
                )
            ids, walks = zip(*(record for record in records if record[0] in tasks), strict=True)
            walked = [tasks[instr_id] for instr_id in ids]
            scores = score_walks(scenes, walked, walks, options["radius"])
        summary = {
            "n": len(ids),
            "radius": options["radius"],
            "tasks_not_attempted": len(tasks.keys() - set(ids)),
            "repeated_ids": sum(count > 1 for count in Counter(ids).values()),
            "walks_skipped": len(unknown),
        }
        if summary["repeated_ids"]:
            self.say(f"Ids that repeat: {summary['repeated_ids']:,}. Each of their walks counts in the means.")
        if scans := {task.scan for task in walked if task.object_id}:
            boxes = options["boxes"] or boxes_beside(options["tasks"])
            visible = read_visibility(boxes, scans) if boxes else None
            with naming(boxes):
                score_by_sight(scores, scenes, walked, walks, visible)
            summary["note"] = f"Success is REVERIE's: the object is visible, by {boxes}." if boxes else NO_BOXES
            self.say(summary["note"])
        keys = ("instr_id", *METRICS)
        self.print_json(
            {
                "summary": summary | dict(zip(METRICS, scores.mean(axis=0).tolist(), strict=True)),
                "items": [dict(zip(keys, row, strict=True)) for row in zip(ids, *scores.T.tolist(), strict=True)],
            }
        )
