"""Walks to be scored: the R2R leaderboard's format, RxR's, or HEAR's released trials."""

from pathlib import Path
from typing import Any

from navcore.errors import InputError, naming
from navcore.formats.hear import parse_released_trials
from navcore.formats.records import as_record, name_field, read_json

MAX_STEPS = 100_000


def read_trajectories(path: Path | str) -> list[tuple[str, list[str]]]:
    """Each record's instr_id and viewpoints, in order."""
    with naming(path):
        content = read_json(Path(path))
        if isinstance(content, dict) and all(isinstance(value, dict) for value in content.values()):
            return [(trial.task.instr_id, list(trial.path)) for trial in parse_released_trials(content)]
        trajectories = []
        for number, record in enumerate(content if isinstance(content, list) else [content], 1):
            try:
                trajectories.append(_trajectory(record))
            except InputError as error:
                raise InputError(f"record {number}: {error}") from None
        if not trajectories:
            raise InputError("holds no trajectories")
        return trajectories


def _trajectory(value: Any) -> tuple[str, list[str]]:
    record = {key.strip().lower(): field for key, field in as_record(value).items()}
    instr_id = name_field(record, "instruction_id" if "instruction_id" in record else "instr_id")
    steps = record.get("trajectory", record.get("path"))
    if not isinstance(steps, list) or not 0 < len(steps) <= MAX_STEPS:
        raise InputError(f"{instr_id} needs a trajectory: a list of 1 to {MAX_STEPS:,} steps")
    viewpoints = [step[0] if type(step) is list and step else step for step in steps]
    if set(map(type, viewpoints)) != {str}:
        viewpoints = [name_field({"a step's viewpoint": name}, "a step's viewpoint") for name in viewpoints]
    return instr_id, viewpoints
