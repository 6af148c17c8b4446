import os
import threading
import time
import warnings
from argparse import SUPPRESS, ArgumentParser
from typing import Any

from navstudy.management import base
from navstudy.management.desk import run_desk
from navstudy.services.tasks.sources import outdate_other_detectors


class Command(base.Command):
    help = "Run a Celery worker. `serve` and `demo` start one themselves."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--parent", type=int, help=SUPPRESS)
        parser.add_argument("--short", action="store_true", help=SUPPRESS)
        parser.add_argument("--desk", type=int, help=SUPPRESS)

    def run(self, **options: Any) -> None:
        if options["parent"]:
            threading.Thread(target=_leave_with, args=[options["parent"]], daemon=True).start()
        if options["desk"]:
            return run_desk(options["desk"])
        if options["parent"]:
            os.nice(10)  # on one machine, participants come before jobs
        from celery.exceptions import SecurityWarning

        from navstudy.worker.beside import start_chores
        from navstudy.worker.tasks import app, run_waiting

        if options["short"]:
            return run_waiting(only_short=True)
        outdate_other_detectors()
        start_chores()
        os.environ.setdefault("CELERY_SKIP_CHECKS", "1")
        warnings.filterwarnings("ignore", category=SecurityWarning)  # about running as root; messages are only JSON ids
        quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat", "--loglevel=ERROR"]
        app.worker_main(["--quiet", "worker", "--pool=solo", *quiet])


def _leave_with(parent: int) -> None:
    """A killed web process cannot stop its worker. The unfinished job is requeued by the next one."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(0)
