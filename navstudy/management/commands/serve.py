from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User

from navstudy.management import base
from navstudy.management.site import DEFAULT_PORT, listen, run_site, site_url


class Command(base.Command):
    help = "Run the site and its worker."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=DEFAULT_PORT, help="0 picks a free one")
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: this machine only)")
        parser.add_argument("--no-worker", action="store_true", help="leave jobs to workers that run elsewhere")

    def run(self, **options: Any) -> None:
        with listen(options["host"], options["port"]) as socket:
            self.introduce(socket.getsockname()[1])
            self.stdout.flush()
            run_site(socket, self.say, with_worker=not options["no_worker"])

    def introduce(self, port: int) -> None:
        self.stdout.write(f"navstudy is running at {site_url(port)}/")
        if not User.objects.exists():
            self.say(f"There are no accounts yet. Make one with: sign_in YOUR_NAME --admin --port {port}")
