import gc
import sys
from typing import Any

import orjson
from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import OperationalError, connection
from filelock import FileLock

from navcore.errors import InputError


class Command(BaseCommand):
    """Migrates the home first, and turns bad input into one message and a non-zero exit."""

    requires_system_checks: list[str] = []
    uses_database = True

    def run(self, **options: Any) -> None:
        raise NotImplementedError

    def handle(self, *args: Any, **options: Any) -> None:
        gc.set_threshold(200_000)  # files of records make millions of objects and no cycles
        try:
            if self.uses_database:
                migrate()
            self.run(**options)
        except InputError as error:
            raise CommandError(str(error)) from None
        except OperationalError as error:
            raise CommandError(f"the database cannot be used: {str(error).strip()}") from None
        except MemoryError:
            raise CommandError("ran out of memory; close other programs, or split the input") from None
        except KeyboardInterrupt:
            sys.exit(130)

    def print_json(self, value: Any) -> None:
        self.stdout.write(orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).decode())

    def say(self, message: str) -> None:
        """Progress and remarks go to standard error, so standard output stays fit for a pipe."""
        self.stderr.write(message, style_func=str)


def migrate() -> None:
    from django.db.migrations.executor import MigrationExecutor

    with FileLock(settings.HOME / "migrate.lock"):
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)
