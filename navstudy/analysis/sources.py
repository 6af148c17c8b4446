"""Sources of spans, against gold labels and against each other.

Sources cut a sentence in different ways, so all are measured on words: a word is wrong if a gold span touches it, and
has the probability of the likeliest span that touches it. Every source is resampled on the same routes, which pairs
the intervals of their differences.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from navcore.bootstrap import draws, estimate
from navcore.spans import Span
from navcore.verdicts import Verdict
from navstudy.models import Task

WORD = re.compile(r"[\u3040-\u9fff]|[^\s\u3040-\u9fff]*\w[^\s\u3040-\u9fff]*")  # Chinese and Japanese have no spaces
LEVELS = 1000  # probabilities are told apart to three decimals
MIN_ROUTES = 5  # for an interval
MEASURES = {
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "average_precision": "Average precision",
    "false_alarms": "Correct instructions flagged",
}

Estimate = dict[str, float] | None


@dataclass(frozen=True)
class Scores:
    name: str
    measures: list[Estimate]  # as in MEASURES
    differences: list[Estimate]  # from the reference
    curve: list[tuple[float, float]]  # (recall, precision), from the highest threshold down


@dataclass(frozen=True)
class Comparison:
    tasks: int
    routes: int
    wrong_words: int
    sources: list[Scores]


def judged(task: Task, name: str) -> Verdict | None:
    verdict = task.verdict(name)
    return verdict if verdict and not verdict.error else None


def compare(tasks: Sequence[Task], names: Sequence[str]) -> Comparison | None:
    """On the labelled tasks that all of the sources have judged. The first source is the reference."""
    common = [task for task in tasks if task.gold is not None and all(judged(task, name) for name in names)]
    if not common or not names:
        return None
    route, weights = route_weights(common)
    wrong = [by_word(task.instruction, map(Span.from_json, task.gold or [])) > 0 for task in common]
    resampled = [_measure(common, name, wrong, route, weights) for name in names]
    reference, few = resampled[0][0], weights.shape[1] < MIN_ROUTES

    def estimates(values: NDArray) -> list[Estimate]:
        return [{"mean": found["mean"]} if found and few else found for found in map(estimate, values)]

    sources = [
        Scores(name, estimates(values), estimates(values - reference), curve)
        for name, (values, curve) in zip(names, resampled, strict=True)
    ]
    return Comparison(len(common), weights.shape[1], int(sum(map(np.sum, wrong))), sources)


def disagreements(tasks: Sequence[Task], names: Sequence[str]) -> list[Task]:
    """Those on which the sources flag different words, the most different first."""
    counted = []
    for task in tasks:
        verdicts = filter(None, (judged(task, name) for name in names))
        flags = np.array([by_word(task.instruction, verdict.flagged()) >= 0 for verdict in verdicts])
        if len(flags) > 1 and (count := int((flags.any(0) != flags.all(0)).sum())):
            counted.append((count, task))
    return [task for _, task in sorted(counted, key=lambda entry: -entry[0])]


def by_word(instruction: str, spans: Iterable[Span]) -> NDArray[np.float64]:
    """Each word's highest probability; -1 where no span touches it."""
    starts, ends = np.array([word.span() for word in WORD.finditer(instruction)], int).reshape(-1, 2).T
    found = np.full(len(starts), -1.0)
    for span in spans:
        np.maximum(found, span.probability, out=found, where=(starts < span.end) & (span.start < ends))
    return found


def route_weights(tasks: Sequence[Task]) -> tuple[NDArray, NDArray]:
    """Each task's route by number, and (1 + resamples, routes): how often a route is in each resample."""
    numbers: dict[tuple, int] = {}
    route = np.array([numbers.setdefault(task.route, len(numbers)) for task in tasks])
    return route, np.array([np.bincount(drawn, minlength=len(numbers)) for drawn in draws(len(numbers))], float)


def _measure(
    tasks: Sequence[Task], name: str, wrong: Sequence[NDArray], route: NDArray, weights: NDArray
) -> tuple[NDArray, list[tuple[float, float]]]:
    """(MEASURES, 1 + resamples), and the sample's curve."""
    counts = np.zeros((weights.shape[1], 5))
    by_level = np.zeros((2, weights.shape[1], LEVELS + 1))  # words, and wrong words, from the highest probability down
    for task, truth, own in zip(tasks, wrong, route, strict=True):
        verdict = task.verdict(name)
        assert verdict
        chances = by_word(task.instruction, verdict.spans)
        flags, clean = (chances >= max(verdict.threshold, 0)), not truth.any()
        counts[own] += (flags & truth).sum(), flags.sum(), truth.sum(), clean and flags.any(), clean
        levels = LEVELS - np.round(chances[chances >= 0] * LEVELS).astype(int)
        np.add.at(by_level[0, own], levels, 1)
        np.add.at(by_level[1, own], levels, truth[chances >= 0])
    hits, flagged, errors, alarms, correct = (weights @ counts).T
    words, found = weights @ by_level[:, :, by_level[0].any(0)]
    with np.errstate(divide="ignore", invalid="ignore"):
        precisions = np.nan_to_num(found.cumsum(1) / words.cumsum(1))
        average = (precisions * found).sum(1) / errors
        values = [hits / flagged, hits / errors, 2 * hits / (flagged + errors), average, alarms / correct]
    curve = zip((found[0].cumsum() / errors[0]).tolist(), precisions[0].tolist(), strict=True) if errors[0] else []
    return np.array(values), list(curve)
