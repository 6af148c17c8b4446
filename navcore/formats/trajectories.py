"""Walks to be scored: the R2R leaderboard's format, DUET's, RxR's, CVDN's, SOON's, or HEAR's released trials."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from navcore.errors import InputError, naming
from navcore.formats.hear import parse_released_trials
from navcore.formats.records import lowered_keys, name_field, read_json
from navcore.formats.table import TABLE_SUFFIXES, read_table
from navcore.formats.task_tables import split_route

MAX_STEPS = 100_000
ID_KEYS = ("instruction_id", "instr_id", "inst_idx")
WALK_KEYS = ("trajectory", "path")


def read_trajectories(path: Path | str) -> list[tuple[str, list[str]]]:
    """Each record's instr_id and viewpoints, in order."""
    with naming(path):
        if Path(path).suffix.lower() in TABLE_SUFFIXES:
            content: Any = [row for _, row in read_table(Path(path), [ID_KEYS, WALK_KEYS])]
        else:
            content = read_json(Path(path))
        if _is_released(content):
            return [(trial.task.instr_id, list(trial.path)) for trial in parse_released_trials(content)]
        trajectories = []
        for number, record in enumerate(_records(content), 1):
            try:
                trajectories.append(_trajectory(record))
            except InputError as error:
                raise InputError(f"record {number}: {error}") from None
        if not trajectories:
            raise InputError("holds no trajectories")
        return trajectories


def _is_released(content: Any) -> bool:
    """HEAR's trials are keyed by condition, and then by id."""
    first = next(iter(content.values()), None) if isinstance(content, dict) else None
    return isinstance(first, dict) and any(
        type(task) is dict and "human_annotations" in task for task in first.values()
    )


def _records(content: Any) -> list[Any]:
    """A list, one record, a list under one key, or records or bare walks keyed by id."""
    if not isinstance(content, dict):
        return content if isinstance(content, list) else [content]
    if _has_id(content):
        return [content]
    if len(content) == 1 and type(only := next(iter(content.values()))) is list and only and _has_id(only[0]):
        return only
    return [
        value if _has_id(value) else {"instr_id": key} | (value if isinstance(value, dict) else {"trajectory": value})
        for key, value in content.items()
    ]


def _has_id(value: Any) -> bool:
    return isinstance(value, dict) and not lowered_keys(value).keys().isdisjoint(ID_KEYS)


def _trajectory(value: Any) -> tuple[str, list[str]]:
    record = lowered_keys(value)
    instr_id = name_field(record, next(filter(record.__contains__, ID_KEYS), "instr_id"))
    steps = record.get("trajectory", record.get("path"))
    if isinstance(steps, str):
        steps = split_route(steps)
    steps = [steps] if isinstance(steps, dict) else steps if isinstance(steps, list) else []
    # The leaderboard's [name, heading, elevation] is by far the most usual, and its files are large.
    viewpoints = [step[0] for step in steps if type(step) is list and len(step) == 3 and type(step[1]) is float]
    if len(viewpoints) < len(steps):
        viewpoints = list(_viewpoints(steps))
    if not 0 < len(viewpoints) <= MAX_STEPS:
        raise InputError(f"{instr_id} needs a trajectory: a list of 1 to {MAX_STEPS:,} steps")
    if set(map(type, viewpoints)) != {str}:
        viewpoints = [name_field({"a step's viewpoint": name}, "a step's viewpoint") for name in viewpoints]
    return instr_id, list(map(str.strip, viewpoints))


def _viewpoints(steps: list[Any]) -> Iterator[Any]:
    """A list of names is a run of viewpoints, at any depth. A name followed by angles is one step."""
    for step in steps:
        if type(step) is list:
            if _is_pose(step, steps[0]):
                yield step[0]
            else:
                yield from _viewpoints(step)
        elif type(step) is dict:
            fields = lowered_keys(step)
            key = next((key for key in ("path", "viewpoint", "viewpoint_id", "viewpointid") if key in fields), None)
            yield from _viewpoints(fields[key] if type(fields[key]) is list else [fields[key]]) if key else [step]
        else:
            yield step


def _is_pose(step: list[Any], first: Any) -> bool:
    if len(step) < 2 or type(step[0]) in (list, dict):
        return False
    if str(step[0]).isdecimal() and all(type(item) is type(step[0]) and str(item).isdecimal() for item in step):
        # Numbered viewpoints look like whole angles. Runs begin with the start alone, and poses do not.
        return type(first) is list and len(first) > 1 and len(step) == len(first) == 3
    return all(map(_is_angle, step[1:]))


def _is_angle(value: Any) -> bool:
    """Angles are never read, so they may be missing, infinite or written as text."""
    if isinstance(value, str):
        return value.strip().lstrip("+-").lower() in ("nan", "inf", "infinity") or _is_decimal(value.strip())
    return all(map(_is_angle, value)) if isinstance(value, list) else not isinstance(value, dict)


def _is_decimal(text: str) -> bool:
    return text == "0" or ("." in text and text.lstrip("+-").replace(".", "", 1).isdecimal())
