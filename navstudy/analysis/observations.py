"""A study's counted trials, read once into arrays."""

from typing import Any

import numpy as np

from navcore.metrics import METRICS
from navstudy.kinds import kind_of
from navstudy.models import Stimulus
from navstudy.services.export import Selection
from navstudy.statistics.observations import Observations
from navstudy.statistics.sample import Sample

TRIAL_FIELDS = ["id", "participant_id", "participant__status", "stimulus_id", "progress", "seconds", "checks", *METRICS]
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
    counted: list[Any] = list(read.values(*TRIAL_FIELDS))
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
