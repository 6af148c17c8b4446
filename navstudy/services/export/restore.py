"""An export, loaded as a closed study. It gives the same analysis, and can be cloned and run again."""

import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from typing import IO, Any

import orjson
from django.core.exceptions import ValidationError
from django.db import DataError, IntegrityError, connection, transaction
from django.db.models import Model

from navcore.errors import InputError
from navstudy.models import Decision, Scene, Study, TaskSet, Trial
from navstudy.services.export.events import STORED_LOG
from navstudy.services.export.records import FORMAT, RECORDS, TABLES, checksum, public_fields
from navstudy.services.export.selection import Row
from navstudy.services.studies.study_file import parse_config

MAX_BYTES = 1 << 30  # of the records, or of one trial's log; 10,000 trials have 8 MB of records
Ids = dict[Any, dict[int, int]]  # for each model, the new id of each old one
DAMAGE = (KeyError, IndexError, TypeError, ValueError, ValidationError, IntegrityError, DataError)


def is_export(path: Path) -> bool:
    return path.is_dir() or zipfile.is_zipfile(path)


def restore_export(path: Path, slug: str) -> Study:
    """From the folder or the zip archive. All is stored, or nothing."""
    try:
        with ExitStack() as stack:
            root: Any = path if path.is_dir() else zipfile.Path(stack.enter_context(zipfile.ZipFile(path)))
            # An archive that was unpacked and packed again has its files in a folder.
            folders = [root, *(child for child in root.iterdir() if child.is_dir())]
            folder = next((folder for folder in folders if (folder / RECORDS).is_file()), None)
            if folder is None:
                raise InputError(f"has no {RECORDS}, so it is not an export from navstudy 0.2 or later")
            content = _content(stack.enter_context((folder / RECORDS).open("rb")))
            log = stack.enter_context((folder / STORED_LOG).open("rb")) if (folder / STORED_LOG).is_file() else None
            with transaction.atomic():
                return _restore(content, log, slug)
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})") from None
    except (zipfile.BadZipFile, zlib.error, EOFError):
        raise InputError("is a damaged archive; download it again") from None
    except DAMAGE as error:
        raise InputError(f"its records are damaged ({type(error).__name__}: {str(error)[:100]})") from None


def _content(file: IO[bytes]) -> Row:
    text = file.read(MAX_BYTES + 1)
    if len(text) > MAX_BYTES:
        raise InputError(f"its {RECORDS} is larger than the limit of 1 GB")
    found = orjson.loads(text.decode("utf-8-sig"))
    if found["format"] != FORMAT:
        raise InputError("was exported by a later release; upgrade navstudy")
    if found["sha256"] != checksum(found["content"]):
        raise InputError(f"its {RECORDS} has been changed since it was exported")
    return dict(found["content"])


def _restore(content: Row, log: IO[bytes] | None, slug: str) -> Study:
    if Study.objects.filter(slug=slug).exists():
        raise InputError(f"a study with the slug {slug} already exists")
    was = content["study"]
    study = Study.objects.create(
        slug=slug,
        stored_config=parse_config(was["config"] | {"slug": slug}).model_dump(mode="json"),
        status=Study.Status.CLOSED,
        imported=True,
        **{name: was[name] for name in ("launched_at", "arrivals", "origin")},
    )
    ids: Ids = defaultdict(dict)
    ids[Study][was["id"]] = study.id
    ids[Scene] = {scene["id"]: _scene(scene).id for scene in content["scenes"]}
    for model in TABLES:
        _insert(model, content["tables"].get(model.__name__, {"columns": [], "rows": []}), ids, slug)
    if log:
        _insert_events(iter(lambda: log.readline(MAX_BYTES), b""), ids[Trial], study)
    return Study.objects.get(id=study.id)


def _scene(given: Row) -> Scene:
    """A graph that was withheld leaves an empty scene, which importing the scene fills."""
    graph = given.get("graph", {})
    scene, _ = Scene.objects.get_or_create(
        name=given["name"], defaults={"graph": graph, "labels": given.get("labels", {})}
    )
    if graph and any(scene.graph.get(key) != graph[key] for key in ("viewpoints", "positions", "links")):
        raise InputError(f"this home has another scene named {scene.name}; import the results into a new NAVSTUDY_HOME")
    return scene


def _insert(model: type[Model], table: Row, ids: Ids, slug: str) -> None:
    fields, rows = {field.attname: field for field in public_fields(model)}, {}
    for values in table["rows"]:
        row = {name: value for name, value in zip(table["columns"], values, strict=True) if name in fields}
        for name, value in row.items():
            related = fields[name].related_model
            row[name] = ids[related][value] if related and value is not None else fields[name].to_python(value)
        if model is TaskSet and TaskSet.objects.filter(owner=None, name=row["name"]).exists():
            row["name"] = f"{row['name'][:45]} ({slug})"
        rows[row.pop("id")] = row
    made = model._default_manager.bulk_create([model(**row) for row in rows.values()], batch_size=500)
    ids[model] = {old: new.pk for old, new in zip(rows, made, strict=True)}
    for old, row in rows.items() if model is Decision else ():  # saving stamped them with the present time
        Decision.objects.filter(id=ids[model][old]).update(at=row["at"])


def _insert_events(lines: Iterable[bytes], trials: dict[int, int], study: Study) -> None:
    begun = Trial.objects.filter(participant__study=study).exclude(progress={})
    lengths = dict(begun.values_list("id", "progress__seq"))
    statement = "INSERT INTO navstudy_event (trial_id, seq, kind, t, data, received_at) VALUES (%s, %s, %s, %s, %s, %s)"
    with connection.cursor() as cursor:
        for line in filter(bytes.strip, lines):
            log = orjson.loads(line.decode("utf-8-sig"))
            if lengths.pop(trials[log["trial"]]) != len(log["events"]):
                raise InputError(f"its {STORED_LOG} is from another export")
            cursor.executemany(statement, list(_event_rows(trials[log["trial"]], log["events"])))
    if lengths:
        raise InputError(f"its {STORED_LOG} is cut short")


def _event_rows(trial_id: int, events: list[Any]) -> Iterator[tuple]:
    for seq, t, kind, data, received in events:
        stamp = connection.ops.adapt_datetimefield_value(received and datetime.fromisoformat(received))
        yield trial_id, seq, kind, t, orjson.dumps(data).decode(), stamp
