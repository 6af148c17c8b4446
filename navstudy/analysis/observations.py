"""A study's counted trials, read once into arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from navstudy.analysis.measures import CHECKS, SCORES, Measure, measures_of
from navstudy.analysis.sample import Floats, Sample
from navstudy.models import Stimulus
from navstudy.services.export import Selection


@dataclass(frozen=True)
class Observations:
    """In the order of the export's trials. A condition's label is its number in the study."""

    sample: Sample
    measures: list[Measure]
    values: Floats  # (trials, measures); NaN was not recorded
    trials: list[dict[str, Any]]
    stimuli: dict[int, dict[str, Any]]

    def column(self, measure: Measure) -> Floats:
        return self.values[:, self.measures.index(measure)]


def observe(selection: Selection) -> Observations:
    config, scores = selection.study.config, [measure.key for measure in SCORES]
    fields = ["participant_id", "participant__status", "stimulus_id", "progress", "seconds", *scores]
    trials: list[Any] = []
    ratings = []
    for trial in selection.trials().counted().values(*dict.fromkeys(fields)).iterator(2000):
        progress = trial.pop("progress")
        trials.append(
            trial | {key: len(progress[key]) for key in ("opened", "reasons")} | {"choices": progress["choices"]}
        )
        ratings.append([progress["ratings"].get(question.id) for question in config.questions])

    # Read after the trials, so that a running study cannot gain a trial whose stimulus is missing here.
    shown = Stimulus.objects.filter(id__in=selection.trials().order_by().values("stimulus_id"))
    columns = [
        "id",
        "condition__number",
        "task__scene_id",
        "task__path",
        "task__instruction",
        "highlights",
        "reasons",
        "gold",
    ]
    stimuli: dict[int, Any] = {row["id"]: row for row in shown.values(*columns)}
    routes: dict[tuple, int] = {}
    labels = {
        pk: (routes.setdefault((row["task__scene_id"], *row["task__path"]), len(routes)), row["condition__number"])
        for pk, row in stimuli.items()
    }
    rows = [(trial["participant_id"], *labels[trial["stimulus_id"]]) for trial in trials]
    sample = Sample(*np.array(rows, dtype=np.int64).reshape(-1, 3).T)

    measures = measures_of(config)
    table = [[trial[key] for key in scores] + answers for trial, answers in zip(trials, ratings, strict=True)]
    values = np.array(table, dtype=float).reshape(len(trials), len(measures))
    offered = np.array([condition.goal_check for condition in config.conditions])
    values[~offered[sample.condition], measures.index(CHECKS)] = np.nan
    return Observations(sample, measures, values, trials, stimuli)
