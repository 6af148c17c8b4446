"""An export, loaded as a closed study. It gives the same analysis, and can be cloned and run again."""

import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import IO, Any

import orjson
from django.core.exceptions import ValidationError
from django.db import DatabaseError, DataError, IntegrityError, transaction
from django.db.models import Model

from navcore.errors import InputError
from navstudy.models import Decision, Scene, Study, TaskSet, Trial
from navstudy.models.tasks import IMPORTING
from navstudy.services.discarding import discarded_on_failure, hidden_name
from navstudy.services.export.events import STORED_LOG
from navstudy.services.export.records import FORMAT, RECORDS, TABLES, checksum, public_fields
from navstudy.services.export.selection import Row
from navstudy.services.studies.study_file import parse_config
from navstudy.services.trials.event_store import EventRow, import_events
from navstudy.services.writing import create_in_turns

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
            return _restore(content, log, slug)
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})") from None
    except zipfile.BadZipFile, zlib.error, EOFError:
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
    """It takes many short transactions, so the study and its task sets are hidden until the last one names them."""
    taken = InputError(f"a study with the slug {slug} already exists")
    if Study.objects.filter(slug=slug).exists():
        raise taken
    was, tables = content["study"], content["tables"]
    config = parse_config(was["config"] | {"slug": slug}).model_dump(mode="json")
    ids: Ids = defaultdict(dict)
    with _scenes(content["scenes"]) as ids[Scene], discarded_on_failure() as made:
        study = Study.objects.create(
            slug=hidden_name(IMPORTING),
            stored_config=config,
            status=Study.Status.CLOSED,
            imported=True,
            **{name: was[name] for name in ("launched_at", "arrivals", "origin")},
        )
        made.append(study)
        ids[Study][was["id"]], names = study.id, {}
        for model in TABLES:
            rows = dict(_rows(model, tables.get(model.__name__, {"columns": [], "rows": []}), ids))
            if model is TaskSet:
                for old, row in rows.items():
                    names[old], row["name"] = row["name"], hidden_name(IMPORTING)
            ids[model] = _insert(model, rows)
            made += TaskSet._base_manager.filter(id__in=ids[TaskSet].values()) if model is TaskSet else []
        if log:
            import_events(_events(iter(lambda: log.readline(MAX_BYTES), b""), ids[Trial], study))
        with transaction.atomic():
            if Study.objects.filter(slug=slug).exists():
                raise taken
            Study.objects.filter(id=study.id).update(slug=slug)
            for old, name in names.items():
                free = f"{name[:45]} ({slug})" if TaskSet.objects.filter(owner=None, name=name).exists() else name
                TaskSet._base_manager.filter(id=ids[TaskSet][old]).update(name=free)
    return Study.objects.get(id=study.id)


@contextmanager
def _scenes(given: list[Row]) -> Iterator[dict[int, int]]:
    """Their new ids. A graph that was withheld leaves an empty scene, which importing the scene fills."""
    ids, new = {}, []
    try:
        for each in given:
            graph, name = each.get("graph", {}), each["name"]
            defaults = {"graph": graph, "labels": each.get("labels", {})}
            scene, created = Scene.objects.get_or_create(name=name, defaults=defaults)
            new += [scene.id] * created
            if graph and any(scene.graph.get(key) != graph[key] for key in ("viewpoints", "positions", "links")):
                raise InputError(
                    f"this home has another scene named {name}; import the results into a new NAVSTUDY_HOME"
                )
            ids[each["id"]] = scene.id
        yield ids
    except BaseException:
        with suppress(DatabaseError):
            Scene.objects.filter(id__in=new, tasks=None).delete()
        raise


def _rows(model: type[Model], table: Row, ids: Ids) -> Iterator[tuple[int, Row]]:
    fields = {field.attname: field for field in public_fields(model)}
    for values in table["rows"]:
        row = {name: value for name, value in zip(table["columns"], values, strict=True) if name in fields}
        for name, value in row.items():
            related = fields[name].related_model
            row[name] = ids[related][value] if related and value is not None else fields[name].to_python(value)
        yield row.pop("id"), row


def _insert(model: type[Model], rows: dict[int, Row]) -> dict[int, int]:
    """The new id of each old one."""
    made = {old: model(**row) for old, row in rows.items()}
    create_in_turns(model, made.values())
    for old, row in rows.items() if model is Decision else ():  # saving stamped them with the present time
        Decision.objects.filter(id=made[old].pk).update(at=row["at"])
    return {old: new.pk for old, new in made.items()}


def _events(lines: Iterable[bytes], trials: dict[int, int], study: Study) -> Iterator[tuple[EventRow, datetime | None]]:
    begun = Trial.objects.filter(participant__study=study).exclude(progress={})
    lengths = dict(begun.values_list("id", "progress__seq"))
    for line in filter(bytes.strip, lines):
        log = orjson.loads(line.decode("utf-8-sig"))
        if lengths.pop(trial_id := trials[log["trial"]]) != len(log["events"]):
            raise InputError(f"its {STORED_LOG} is from another export")
        for seq, t, kind, data, received in log["events"]:
            yield EventRow(trial_id, seq, kind, t, data), received and datetime.fromisoformat(received)
    if lengths:
        raise InputError(f"its {STORED_LOG} is cut short")
