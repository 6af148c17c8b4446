"""A study's rows as `records.json`, from which restore.py makes the study again in another home.

The file is stored data: a later release must read it. A field that a later release adds takes its default; any other
change to these tables needs a new FORMAT, and a step in restore.py that upgrades the old one.
"""

import hashlib
import re
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

import orjson
from django.db.models import Field, JSONField, Model, Q, QuerySet, TextField
from django.db.models.functions import Cast

from navstudy import models
from navstudy.models.participants import GONE
from navstudy.services.export.selection import Row, Selection

RECORDS, FORMAT = "records.json", 1
PRIVATE = {"owner", "user", "token", "tab", "submission_id", "created_at"}  # of any table; they stay in this home
MATTERPORT_VIEWPOINT = re.compile(r"[0-9a-f]{32}")

# Each table with the way from it to the study, or to a participant. A table comes after those that it refers to.
TABLES: dict[type[Model], str] = {
    models.TaskSet: "uses__study",
    models.TaskSetUse: "study",
    models.Task: "task_set__uses__study",
    models.Verdict: "task__task_set__uses__study",
    models.Metric: "study",
    models.Condition: "study",
    models.Stimulus: "condition__study",
    models.Settlement: "stimulus__condition__study",
    models.Participant: "",
    models.Response: "participant",
    models.Trial: "participant",
    models.Acceptance: "trial__participant",
    models.Decision: "study",
}


def public_fields(model: type[Model]) -> list[Field]:
    return [field for field in model._meta.concrete_fields if field.name not in PRIVATE]


def checksum(content: Any) -> str:
    """Of the values, so it does not depend on line endings or spacing."""
    return hashlib.sha256(orjson.dumps(content)).hexdigest()


def records(selection: Selection) -> bytes:
    study = selection.study
    content = {
        "study": {
            "id": study.id,
            "config": study.config.model_dump(mode="json", exclude={"codes", "recruitment"}),
            "launched_at": study.launched_at,
            "arrivals": study.arrivals,
            "origin": study.origin if study.imported else {"status": study.status, "version": version("navstudy")},
        },
        "scenes": list(_scenes(selection)),
        "tables": {model.__name__: _table(model, selection) for model in TABLES},
    }
    return orjson.dumps({"format": FORMAT, **selection.mark, "sha256": checksum(content), "content": content}) + b"\n"


def _rows(model: type[Model], selection: Selection) -> QuerySet:
    way, rows = TABLES[model], model._default_manager
    if model is models.Participant:
        return selection.participants()
    if way.endswith("participant"):
        return rows.filter(**{f"{way}__in": selection.participants()})
    found = rows.filter(pk__in=rows.filter(**{way: selection.study}).values("pk"))
    return (
        found.filter(Q(participant=None) | Q(participant__kind=selection.kind)) if model is models.Decision else found
    )


def _table(model: type[Model], selection: Selection) -> Row:
    fields = [field for field in public_fields(model) if selection.identified or field.name != "external_id"]
    # orjson reads JSON several times as fast as the ORM does.
    wanted = [Cast(f.name, TextField()) if isinstance(f, JSONField) else f.attname for f in fields]
    rows = list(map(list, _rows(model, selection).order_by("pk").values_list(*wanted)))
    for place, field in enumerate(fields):
        for row in rows if isinstance(field, JSONField) else ():
            row[place] = row[place] and orjson.loads(row[place])
        for row in rows if field.name == "platform_status" else ():  # others can be a platform's error message
            row[place] = row[place] if row[place] in GONE else ""
    return {"columns": [field.attname for field in fields], "rows": rows}


def _scenes(selection: Selection) -> Iterator[Row]:
    """Matterport's terms do not let its graphs be passed on, so of those only the name is given."""
    used = models.Task.objects.filter(task_set__uses__study=selection.study).values("scene_id")
    for scene in models.Scene.objects.filter(id__in=used).defer("panoramas").order_by("id"):
        withheld = all(map(MATTERPORT_VIEWPOINT.fullmatch, scene.graph.get("viewpoints", ())))
        graph = {
            key: value for key, value in scene.graph.items() if key != "turns"
        }  # which describes this home's tiles
        yield {"id": scene.id, "name": scene.name} | ({} if withheld else {"graph": graph, "labels": scene.labels})
