"""A study's counted trials, read once into arrays."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import orjson
from django.db.models import TextField
from django.db.models.functions import Cast

from navcore.metrics import METRICS
from navstudy.kinds import kind_of
from navstudy.models import Stimulus
from navstudy.services.export.selection import Row, Selection, Table
from navstudy.statistics.observations import Observations
from navstudy.statistics.sample import Sample

TRIAL_FIELDS = [
    "id",
    "participant_id",
    "participant__status",
    "stimulus_id",
    "number",
    "seconds",
    "checks",
    *METRICS,
]
STIMULUS_FIELDS = ["id", "condition__number", "highlights", "reasons", "gold", "content"]
TASK_FIELDS = [
    "task__scene_id",
    "task__path",
    "task__instruction",
    "task__path_id",
    "task__scene__name",
    "task__language",
    "task__tags",
]


def observe(selection: Selection, with_excluded: bool = False) -> Observations:
    config = selection.study.config
    read = selection.answered() if with_excluded else selection.counted()
    counted: list[Any] = list(read.values(*TRIAL_FIELDS, stored=Cast("progress", TextField())))
    for trial in counted:  # orjson reads JSON several times as fast as the ORM does
        trial["progress"] = orjson.loads(trial.pop("stored"))
    # Read after the trials, so that a running study cannot gain a trial whose stimulus is missing here.
    shown = Stimulus.objects.filter(id__in=selection.trials().order_by().values("stimulus_id"))
    stimuli: dict[int, Any] = {row["id"]: row for row in shown.values(*STIMULUS_FIELDS, *TASK_FIELDS)}
    routes: dict[tuple, int] = {}
    route = {pk: routes.setdefault((s["task__scene_id"], *s["task__path"]), len(routes)) for pk, s in stimuli.items()}

    kind = kind_of(config)
    measures = kind.measures(config)
    keys = [measure.key for measure in measures]
    trials, labels, table = [], [], []
    for trial in counted:
        for condition, values in kind.observe(config, trial, stimuli[trial["stimulus_id"]]):
            trials.append(trial)
            labels.append((trial["participant_id"], route[trial["stimulus_id"]], condition))
            table.append(list(map(values.get, keys)))
    sample = Sample(*np.array(labels, dtype=np.int64).reshape(-1, 3).T)
    return Observations(sample, measures, np.array(table, dtype=float).reshape(-1, len(measures)), trials, stimuli)


def measures_table(selection: Selection) -> Table:
    keys = {
        "participant": "The participant's pseudonym",
        "trial": "As in trials",
        "route": "A number for the scene and the path, whatever the instruction",
        "condition": "The condition's name. A trial that compares two has a row for each",
    }
    measures = {m.key: f"{m.name}. {m.about}" for m in kind_of(selection.study.config).measures(selection.study.config)}
    about = "The numbers that the analysis works on, as `analysis.R` reads them."
    return Table("measures", about, keys | measures, partial(_rows, selection))


def _rows(selection: Selection) -> Iterator[Row]:
    observed, names = observe(selection), [condition.name for condition in selection.study.config.conditions]
    people, keys = dict(selection.participants().values_list("id", "pseudonym")), [m.key for m in observed.measures]
    routes = np.unique(observed.sample.route, return_inverse=True)[1] + 1
    values = np.where(np.isnan(observed.values), None, observed.values)  # type: ignore[call-overload]
    columns = (observed.trials, routes.tolist(), observed.sample.condition.tolist(), values.tolist())
    for trial, route, condition, numbers in zip(*columns, strict=True):
        labels = {"participant": people[trial["participant_id"]], "trial": trial["number"], "route": route}
        yield {**labels, "condition": names[condition], **dict(zip(keys, numbers, strict=True))}
