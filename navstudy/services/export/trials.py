"""The tables that have a row for each participant or trial, and those that the kind adds."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from navstudy.kinds import kind_of
from navstudy.kinds.base import Detail
from navstudy.kinds.questions import rating_values
from navstudy.kinds.stage import Stage
from navstudy.models import Stimulus, Trial
from navstudy.models.participants import Standing
from navstudy.services.export.selection import Row, Selection, Table
from navstudy.services.trials.quality import flags_of
from navstudy.services.trials.staging import stages_of

KEYS = {
    "participant": "The participant's pseudonym",
    "trial": "The order of play: routes and the check task count from 1, and practice attempts are 0 or less",
    "condition": "The condition's name",
    "instr_id": "The task",
}
PARTICIPANT_COLUMNS = {
    "participant": "A random pseudonym",
    "condition": "The condition's name; empty for someone who saw several",
    "status": "active, completed, screened_out (by the practice or an answer), failed_check or withdrawn",
    "standing": "As on the site, from our record and the platform's: " + ", ".join(Standing.values),
    "extra": "1 if they finished after their slot had gone to someone else",
    "exclusion": "Why they are excluded from the results; empty if they are not",
    "excluded_by_plan": "The rule of the analysis plan that leaves them out of the results, if any",
    "flags": "Separated by spaces.",
    "joined_at": "When they consented, UTC",
    "finished_at": "When their study ended, UTC",
}


class Staged(NamedTuple):
    trial: Trial
    stage: Stage
    keys: Row  # its KEYS
    counted: bool


def staged(selection: Selection) -> list[Staged]:
    """Every trial that was begun, read once for all the files."""
    people = {person.id: person for person in selection.people()}
    counted, trials = set(selection.counted().order_by().values_list("id", flat=True)), []
    stages = stages_of(selection.study, selection.trials().order_by().values("stimulus_id"))
    for trial in selection.trials():
        trial.participant, stage = people[trial.participant_id], stages[trial.stimulus_id]
        keys = (trial.participant.pseudonym, trial.number, stage.condition.name, stage.task.instr_id)
        trials.append(Staged(trial, stage, dict(zip(KEYS, keys, strict=True)), trial.id in counted))
    return trials


def trial_tables(selection: Selection, trials: Sequence[Staged]) -> list[Table]:
    kind = kind_of(selection.study.config)
    counted, others = ([one for one in trials if one.counted == wanted] for wanted in (True, False))
    columns = KEYS | kind.columns(selection.study.config)
    why = {"left_out": "practice, check, unfinished or excluded"}
    meanings = "; ".join(f"{name}: {meaning}" for name, meaning in kind.flags.items())
    people = PARTICIPANT_COLUMNS | {"flags": f"{PARTICIPANT_COLUMNS['flags']} {meanings}"}
    identity = {"external_id": "Their id on the recruitment platform"} if selection.identified else {}
    return [
        Table("trials", "The results: one row for each scored route.", columns, partial(trial_rows, counted)),
        Table("other_trials", "Trials that are not results.", columns | why, partial(trial_rows, others)),
        Table("participants", "Everyone who consented.", people | identity, partial(_participants, selection)),
        *(Table(d.name, d.about, KEYS | d.columns, partial(detail_rows, d, counted)) for d in kind.details),
        *(Table(s.name, s.about, s.columns, partial(s.rows, selection.counted())) for s in kind.summaries),
    ]


def trial_rows(trials: Sequence[Staged]) -> Iterator[Row]:
    for trial, stage, keys, _ in trials:
        progress, observed = trial.progress, trial.started_at is not None
        unscored = "excluded" if trial.answered else "unfinished"
        yield {
            **keys,
            **rating_values(progress["ratings"]),
            "path_id": stage.task.path_id,
            "scan": stage.task.scan,
            "seconds": trial.seconds,
            "moves": progress["moves"],
            "degrees_turned": round(math.degrees(progress["turned"])) if observed else None,
            "seconds_hidden": progress["hidden_ms"] / 1000 if observed else None,
            "started_at": trial.started_at,
            "participant_status": trial.participant.status,
            "extra": trial.participant.extra,
            "path": " ".join(trial.path or []),
            "left_out": unscored if stage.role == Stimulus.Role.ROUTE else stage.role,
            **stage.row(trial),
        }


def detail_rows(detail: Detail, trials: Sequence[Staged]) -> Iterator[Row]:
    for trial, stage, keys, _ in trials:
        for row in detail.rows(stage, trial):
            yield keys | row


def _participants(selection: Selection) -> Iterator[Row]:
    flags = flags_of(selection.participants())
    for participant in selection.people().select_related("condition"):
        same = ("status", "standing", "extra", "exclusion", "joined_at", "finished_at", "external_id")
        yield {name: getattr(participant, name) for name in same} | {
            "participant": participant.pseudonym,
            "condition": participant.condition.name if participant.condition else None,
            "excluded_by_plan": selection.ruled_out.get(participant.id),
            "flags": " ".join(flags.get(participant.id, [])),
        }
