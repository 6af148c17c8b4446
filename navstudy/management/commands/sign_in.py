from argparse import ArgumentParser
from typing import Any

from navstudy.management import base
from navstudy.management.site import DEFAULT_PORT, sign_in_url
from navstudy.services.accounts import ensure_user


class Command(base.Command):
    help = "Print a link that signs a researcher in once, making the account if it is new."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--admin", action="store_true", help="let them see every study and manage accounts")
        parser.add_argument("--port", type=int, default=DEFAULT_PORT, help="the port that the site runs on")

    def run(self, **options: Any) -> None:
        self.stdout.write(sign_in_url(ensure_user(options["username"], admin=options["admin"]), options["port"]))
