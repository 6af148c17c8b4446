"""A home in one file: the database in its own dump format, the secret, the panoramas and the lab's translations.

The dump carries its migration history, so a later release restores it and migrates it like any other database.
"""

import os
import shutil
import sqlite3
import subprocess
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

from django.conf import settings
from django.db import connection

from navcore.errors import InputError

DUMPS = {"sqlite": "database.sqlite3", "postgresql": "database.pgdump"}
USED = ("navstudy_scene", "navstudy_study", "auth_user")


def back_up(target: Path) -> None:
    """Safe while a study runs: both kinds of dump are of one moment. Tiles never change, and are copied after it."""
    if target.exists():
        raise InputError(f"{target}: already exists")
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".backup-") as folder:
            dump, draft = Path(folder, DUMPS[connection.vendor]), Path(folder, "backup")
            if connection.vendor == "sqlite":
                with connection.cursor() as cursor:
                    cursor.execute("VACUUM INTO %s", [str(dump)])
            else:
                _postgres("pg_dump", "--format=custom", f"--file={dump}")
            draft.touch(mode=0o600)
            with tarfile.open(draft, "w", dereference=True) as archive:
                archive.add(dump, dump.name)
                archive.add(settings.HOME / "secret", "secret")
                for catalogue in sorted(settings.LAB_LOCALE.glob("*")):
                    archive.add(catalogue, f"locale/{catalogue.name}")
                for tiles in sorted(settings.PANORAMA_ROOT.glob("[0-9a-f]*")):
                    archive.add(tiles, f"panoramas/{tiles.name}")
            with draft.open("rb") as file:
                os.fsync(file.fileno())
            draft.rename(target)
    except OSError as error:
        raise InputError(f"{target}: cannot be written ({error.strerror})") from None


def restore(source: Path) -> None:
    """Only into a home that holds nothing, so a restore can never overwrite newer results."""
    _require_empty()
    with tempfile.TemporaryDirectory(dir=settings.HOME, prefix=".restore-") as name:
        folder = Path(name)
        try:
            with tarfile.open(source) as archive:
                archive.extractall(folder, filter="data")
                end = archive.offset
            with source.open("rb") as file:  # a tar file that is cut off between two members still unpacks
                file.seek(end)
                if file.read(512) != bytes(512):
                    raise tarfile.ReadError
        except (OSError, tarfile.TarError):
            raise InputError(f"{source}: is not a whole backup, or cannot be read") from None
        dump = folder / DUMPS[connection.vendor]
        if not dump.is_file() or not (folder / "secret").is_file():
            raise InputError(f"{source}: is not a backup of a {connection.display_name} home")
        for kept in (settings.PANORAMA_ROOT, settings.LAB_LOCALE):
            if (folder / kept.name).is_dir():
                shutil.copytree(folder / kept.name, kept, copy_function=os.replace, dirs_exist_ok=True)
        if connection.vendor == "sqlite":
            connection.ensure_connection()
            with closing(sqlite3.connect(dump)) as saved:
                saved.backup(connection.connection)
        else:
            with connection.cursor() as cursor:
                for table in connection.introspection.django_table_names(only_existing=True):
                    cursor.execute(f"DROP TABLE {connection.ops.quote_name(table)} CASCADE")
            _postgres(
                "pg_restore", "--clean", "--if-exists", "--no-owner", "--no-acl", "--single-transaction", str(dump)
            )
        (folder / "secret").chmod(0o600)
        (folder / "secret").replace(settings.HOME / "secret")


def _require_empty() -> None:
    with connection.cursor() as cursor:
        for table in set(USED) & set(connection.introspection.table_names()):
            cursor.execute(f"SELECT 1 FROM {table} LIMIT 1")
            if cursor.fetchone():
                raise InputError("this home already holds data; restore into a new NAVSTUDY_HOME and database")


def _postgres(program: str, *arguments: str) -> None:
    """The password goes in the environment, where other users of the machine cannot read it."""
    database = connection.settings_dict
    login = {f"PG{key}": str(database[key]) for key in ("HOST", "PORT", "USER", "PASSWORD") if database[key]}
    login |= {f"PG{key.upper()}": str(value) for key, value in database["OPTIONS"].items() if key.startswith("ssl")}
    if not shutil.which(program):
        raise InputError(f"{program} is not installed; it comes with PostgreSQL's client programs")
    command = [program, f"--dbname={database['NAME']}", *arguments]
    done = subprocess.run(command, env=os.environ | login, capture_output=True, text=True)
    if done.returncode:
        raise InputError(f"{program} failed: {done.stderr.strip()[-500:]}")
