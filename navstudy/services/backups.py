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
    try:
        _restore(source)
    except (OSError, sqlite3.OperationalError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise InputError(f"{settings.HOME}: cannot be written ({cause}). The backup is not at fault") from None


def _restore(source: Path) -> None:
    with tempfile.TemporaryDirectory(dir=settings.HOME, prefix=".restore-") as name:
        folder = Path(name)
        _unpack(source, folder)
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


def _unpack(source: Path, folder: Path) -> None:
    """Only plain files, and only into the folder. An error in writing them is left to the caller."""
    broken = InputError(f"{source}: is not a whole backup, or cannot be read")
    try:
        file = source.open("rb")
    except OSError:
        raise broken from None
    try:
        with file, tarfile.open(fileobj=file) as archive:
            for member in archive:
                if member.isdir():
                    continue
                target = (folder / member.name).resolve()
                content = archive.extractfile(member) if member.isfile() else None
                if content is None or not target.is_relative_to(folder.resolve()):
                    raise broken
                target.parent.mkdir(parents=True, exist_ok=True)
                with target.open("wb") as copy:
                    shutil.copyfileobj(content, copy)
            archive.fileobj.seek(archive.offset)  # a tar file that is cut off between two members still unpacks
            if archive.fileobj.read(512) != bytes(512):
                raise broken
    except tarfile.TarError, EOFError:
        raise broken from None


def _require_empty() -> None:
    with connection.cursor() as cursor:
        for table in set(USED) & set(connection.introspection.table_names()):
            cursor.execute(f"SELECT 1 FROM {table} LIMIT 1")
            if cursor.fetchone():
                raise InputError("this home already holds data; restore into a new NAVSTUDY_HOME and database")


def _postgres(program: str, *arguments: str) -> None:
    """The password goes in the environment, where other users of the machine cannot read it."""
    from psycopg2.extensions import make_dsn  # type: ignore[import-untyped]

    parameters = connection.get_connection_params()  # all of DATABASE_URL, with its query
    parameters.pop("cursor_factory", None)
    login = {"PGPASSWORD": str(password)} if (password := parameters.pop("password", None)) else {}
    if not shutil.which(program):
        raise InputError(f"{program} is not installed; it comes with PostgreSQL's client programs")
    command = [program, f"--dbname={make_dsn(**parameters)}", *arguments]
    done = subprocess.run(command, env=os.environ | login, capture_output=True, text=True)
    if done.returncode:
        raise InputError(f"{program} failed: {done.stderr.strip()[-500:]}")
