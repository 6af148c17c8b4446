"""HEAR's released trials: `{condition: {instr_id: task}}`, each task with its walks and their published scores."""

from dataclasses import dataclass
from typing import Any

from navcore.errors import InputError, naming
from navcore.formats.markup import DELETED, NONE_OF_THESE
from navcore.formats.records import Record, as_record, list_field, name_field, number_field
from navcore.formats.tasks import parse_tasks
from navcore.spans import DELETE, Span
from navcore.tasks import Task

RATINGS = {"quality_score": "easy", "path_score": "confident", "mental_score": "demanding"}
AGREEMENT = ["strongly disagree", "disagree", "neutral", "agree", "strongly agree"]
SCORES = {
    "score": "success",
    "dist": "nav_error",
    "path_len": "path_length",
    "spl": "spl",
    "ndtw": "ndtw",
    "sdtw": "sdtw",
}


@dataclass(frozen=True)
class ReleasedTrial:
    condition: str
    task: Task
    highlights: tuple[Span, ...]
    worker: str
    path: tuple[str, ...]
    checks: int | None
    ratings: dict[str, int]
    choices: tuple[str | None, ...]  # the words left in each highlight; None is "none of these"
    published: dict[str, float]  # by our names for the metrics


def parse_released_trials(content: Any) -> list[ReleasedTrial]:
    if not isinstance(content, dict) or not content:
        raise InputError("should hold HEAR's trials, keyed by condition and then by instr_id")
    trials = []
    for condition, tasks in content.items():
        with naming(condition):
            name = name_field({"a condition": condition}, "a condition")
            for key, record in as_record(tasks).items():
                with naming(key):
                    task = next(parse_tasks(record))
                    walks = list_field(record, "human_annotations", dict)
                    scores = list_field(record, "human_scores", dict) if "human_scores" in record else []
                    for number, walk in enumerate(walks):
                        with naming(f"trial {number + 1}"):
                            trials.append(_trial(name, task, walk, scores[number] if number < len(scores) else {}))
    return trials


def _trial(condition: str, task: Task, walk: Record, scores: Record) -> ReleasedTrial:
    highlights = next(iter(task.highlights.values()), ())
    choices = list_field(walk, "corrected_values", str) if walk.get("corrected_values") else []
    if choices and len(choices) != len(highlights):
        raise InputError(f"has {len(choices)} corrected_values for {len(highlights)} highlights")
    answers = {ours: str(walk[theirs]).lower() for theirs, ours in RATINGS.items() if walk.get(theirs) is not None}
    if unknown := [answer for answer in answers.values() if answer not in AGREEMENT]:
        raise InputError(f"has the rating {unknown[0]!r}; ratings run from Strongly Disagree to Strongly Agree")
    return ReleasedTrial(
        condition=condition,
        task=task,
        highlights=highlights,
        worker=name_field(walk, "annotator"),
        path=tuple(list_field(walk, "path", str)),
        checks=None if walk.get("checks") is None else max(0, int(number_field(walk, "checks"))),
        ratings={question: AGREEMENT.index(answer) + 1 for question, answer in answers.items()},
        choices=tuple({DELETED: DELETE, NONE_OF_THESE: None}.get(choice, choice) for choice in choices),
        published={ours: number_field(scores, theirs) for theirs, ours in SCORES.items() if theirs in scores},
    )
