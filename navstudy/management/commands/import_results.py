from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from navcore.errors import naming, some_of
from navcore.formats.hear import parse_released_trials
from navcore.formats.records import read_json
from navcore.formats.tasks import read_tasks
from navstudy.management import base
from navstudy.models import Participant, Scene
from navstudy.services.export.restore import is_export, restore_export
from navstudy.services.studies.released import import_results


class Command(base.Command):
    help = "Load an export, or HEAR's released trials with each walk scored again, as a closed study."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="an export's folder or zip archive, or HEAR's human_study.json")
        parser.add_argument("--study", required=True, metavar="SLUG")

    def run(self, **options: Any) -> None:
        if is_export(options["file"]):
            self._restore(options["file"], options["study"])
        else:
            self._rescore(options["file"], options["study"])

    def _restore(self, path: Path, slug: str) -> None:
        with naming(path):
            study = restore_export(path, slug)
        people = study.participants.all()
        simulated = " simulated" * people.filter(kind=Participant.Kind.SIMULATED).exists()
        self.say(f"Imported {people.count():,}{simulated} participants as {study.slug}.")
        bare = Scene.objects.filter(tasks__task_set__uses__study=study, panoramas={}).distinct().order_by("name")
        if names := [scene.name for scene in bare.only("name")]:
            self.say(f"To replay its trials or run it again, use import_scenes for: {some_of(names)}")

    def _rescore(self, path: Path, slug: str) -> None:
        with naming(path):
            trials = parse_released_trials(read_json(path))
        tasks = read_tasks(path)
        with naming(path):
            study, differences = import_results(tasks, trials, slug)
        self.say(
            f"Imported {len(trials):,} trials as {study.slug}; {len(differences)} differ from their published scores."
        )
        for difference in differences:
            self.say(f"  {difference}")
