from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User

from navcore.errors import InputError, naming
from navstudy.management import base
from navstudy.management.site import site_url
from navstudy.models import Study
from navstudy.services.discarding import discard_study
from navstudy.services.studies import lifecycle
from navstudy.services.studies.identical import identical_conditions
from navstudy.services.studies.study_file import read_study_file


class Command(base.Command):
    help = "Make a study from a TOML file and launch it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--owner", metavar="USERNAME", help="the researcher who owns it; otherwise admins do")
        parser.add_argument("--draft", action="store_true", help="do not launch it")

    def run(self, **options: Any) -> None:
        config = read_study_file(options["file"])
        owner = User.objects.filter(username=options["owner"]).first()
        if options["owner"] and owner is None:
            raise InputError(f"there is no account named {options['owner']}; make it with sign_in")
        with naming(options["file"]):
            study = lifecycle.create_study(config, owner)
            if not options["draft"]:
                try:
                    study = lifecycle.launch(study)
                except InputError, KeyboardInterrupt:
                    discard_study(study)
                    raise
        for names in identical_conditions(study):
            self.say(f"Conditions {' and '.join(names)} are identical, so any difference between them will be chance.")
        waits = " It opens once `serve` has run the detector." if study.status == Study.Status.PREPARING else ""
        self.say(f"Study {study.slug} is {study.status}.{waits}")
        self.stdout.write(f"Participant link: {site_url()}/s/{study.slug}/")
