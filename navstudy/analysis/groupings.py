"""What a contrast can be split by: a questionnaire's answers, and what is known of the tasks."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from navstudy.services.export import Selection
from navstudy.services.trials.questionnaires import answers_of
from navstudy.statistics.observations import Observations

MOST_GROUPS = 6
NUMBER = re.compile(r"-?[0-9]{1,15}(\.[0-9]+)?")  # tags are text, even those that hold numbers
Value = str | float | None


@dataclass(frozen=True)
class Variable:
    key: str
    label: str
    of_trial: Callable[[dict[str, Any]], Value]


def variables(selection: Selection, observed: Observations) -> list[Variable]:
    """Only those that take two values or more."""
    config = selection.study.config
    answers = answers_of(config, selection.participants())
    several = [question for question in config.before + config.after if question.type == "multiple"]
    for own in answers.values():  # each label of a multiple choice is a question of yes or no
        for question in (question for question in several if question.id in own):
            ticked = own.pop(question.id)
            own |= {f"{question.id}={label}": "Yes" if label in ticked else "No" for label in question.labels}
    facts = {pk: _task_facts(stimulus) for pk, stimulus in observed.stimuli.items()}
    return _varying(answers, "answer", "the answer", "participant_id") + _varying(
        facts, "task", "the task's", "stimulus_id"
    )


def _task_facts(stimulus: dict[str, Any]) -> dict[str, Value]:
    return {"scene": stimulus["task__scene__name"], "language": stimulus["task__language"], **stimulus["task__tags"]}


def _varying(rows: dict[int, dict[str, Any]], prefix: str, title: str, link: str) -> list[Variable]:
    def variable(name: str) -> Variable:
        return Variable(f"{prefix}:{name}", f"{title} {name}", lambda trial: rows.get(trial[link], {}).get(name))

    names = dict.fromkeys(name for row in rows.values() for name in row)
    return [variable(name) for name in names if len({row.get(name) for row in rows.values()} - {None, ""}) > 1]


def grouped(values: Sequence[Value]) -> tuple[NDArray, list[str]]:
    """Each value's group, or -1 if it is missing, and the groups' names.

    Numbers are cut in two, as evenly as their ties allow. Words are grouped whatever their letter case, commonest
    first, and the rarest share a group.
    """
    known = [value for value in values if value not in (None, "")]
    if known and all(isinstance(value, float | int) or NUMBER.fullmatch(str(value)) for value in known):
        numbers = np.array([np.nan if value in (None, "") else value for value in values], dtype=float)
        levels, counts = np.unique(np.array(known, dtype=float), return_counts=True)
        cut = levels[np.abs(counts.cumsum() - len(known) / 2).argmin()]
        return np.where(np.isnan(numbers), -1, numbers > cut), [f"Up to {cut:.4g}", f"Over {cut:.4g}"]
    spelt = {str(value).strip().casefold(): str(value).strip() for value in reversed(known)}
    words = [None if value in (None, "") else str(value).strip().casefold() for value in values]
    common = [word for word, _ in Counter(filter(None, words)).most_common()]
    named = common if len(common) <= MOST_GROUPS else common[: MOST_GROUPS - 1]
    places = {word: min(place, len(named)) for place, word in enumerate(common)}
    names = [spelt[word] for word in named] + ["All others"] * (len(named) < len(common))
    return np.array([places.get(word or "", -1) for word in words], dtype=int), names
