from argparse import ArgumentParser
from typing import Any

from navcore.errors import InputError
from navstudy.management import base
from navstudy.services.languages.catalogues import code_of, template, translations_of
from navstudy.services.languages.editing import write_lab_file


class Command(base.Command):
    help = "Write a file in which to add or correct a language of participants' pages, or check the one that is there."
    uses_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("language", help="a code such as fr or pt-br")

    def run(self, **options: Any) -> None:
        code = code_of(options["language"])
        path = write_lab_file(code)
        found = translations_of(code)
        if found.faults:
            raise InputError("\n".join(found.faults))
        self.stdout.write(str(path))
        self.say(f"{len(found.texts)} of {len(template())} messages are translated; the rest show in English.")
        self.say("After editing the file, run this again to check it, and restart the site.")
