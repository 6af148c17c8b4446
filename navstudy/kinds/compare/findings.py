"""A ranking of the sources, each pair's result, and the bias by position."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import combinations
from typing import Any

import numpy as np

from navstudy.kinds.base import Findings
from navstudy.kinds.compare.stage import NEITHER, A, B
from navstudy.kinds.questions import scales
from navstudy.models.config import StudyConfig
from navstudy.models.questions import Question
from navstudy.statistics.estimates import Estimate, estimate
from navstudy.statistics.measures import Measure
from navstudy.statistics.observations import Observations
from navstudy.statistics.ranking import bradley_terry
from navstudy.statistics.sample import Floats, Sample
from navstudy.statistics.tables import Cell, Table, mean_cell

SCORE_OF_FIRST = {A: 1.0, B: 0.0, NEITHER: 0.5}
SHARE = Measure("share", "Share", "", "%", 1, high=1)
STRENGTH = Measure("strength", "Strength", "")
INTERVALS = "Intervals are 95%, and allow for both participants and routes."


def win_measure(question: Question) -> Measure:
    about = f"“{question.text}” How often the source was chosen over another, with “neither” as half."
    return Measure(f"win_{question.id}", f"Win rate ({question.id})", about, "%", 1, high=1, group="Win rates")


def findings(config: StudyConfig, observed: Observations) -> Findings:
    """Each trial has two rows in `observed`, and the first is that of the source which stood first."""
    names, found = [condition.name for condition in config.conditions], Findings(numbers={"comparisons": {}})
    for question in scales(config.questions):
        scores = observed.column(win_measure(question))[::2]
        answered = ~np.isnan(scores)
        if not answered.any():
            continue
        sample, second = observed.sample[::2][answered], observed.sample.condition[1::2][answered]
        numbers = _numbers(sample, second, scores[answered], names)
        found.tables.extend(_tables(question.id, **numbers))
        found.numbers["comparisons"][question.id] = _plain(numbers)
    return found


def _numbers(sample: Sample, second: np.ndarray, scores: Floats, names: list[str]) -> dict[str, Any]:
    first, decided = sample.condition, scores != SCORE_OF_FIRST[NEITHER]
    ranked = sorted(bradley_terry(sample, second, scores).items(), key=lambda item: -(item[1].mean or 0))
    pairs = []
    for one, other in combinations([source for source, _ in ranked], 2):
        rows = np.isin(first, (one, other)) & np.isin(second, (one, other))
        wins = _share(sample, np.where(first == one, scores, 1 - scores), rows)
        pairs.append({"source": names[one], "against": names[other], "wins": wins})
    strengths = [round(strength.mean or 0, 9) for _, strength in ranked]
    return {
        "ranking": [
            {"rank": strengths.index(rounded) + 1, "source": names[source], "strength": strength}
            for (source, strength), rounded in zip(ranked, strengths, strict=True)
        ],
        "pairs": pairs,
        "first_chosen": _share(sample, scores, decided),
        "neither": _share(sample, (~decided).astype(float), np.ones_like(decided)),
    }


def _share(sample: Sample, values: Floats, rows: np.ndarray) -> Estimate:
    return estimate(sample[rows], values[rows, None], [SHARE])[SHARE.key]


def _tables(name: str, ranking: list, pairs: list, first_chosen: Estimate, neither: Estimate) -> Iterator[Table]:
    def cells(measure: Measure, value: Estimate) -> list[Cell]:
        return [Cell(str(value.n)), mean_cell(measure, value, value.n)]

    yield Table(
        f"Ranking: {name}",
        "Bradley-Terry strengths, which allow for whom each source met. The gap between two is the log-odds that one "
        f"is chosen over the other, and they average 0. {INTERVALS}",
        ["Source", "Rank", "Trials", "Strength"],
        [(row["source"], [Cell(str(row["rank"])), *cells(STRENGTH, row["strength"])]) for row in ranking],
    )
    yield Table(
        f"Pair by pair: {name}",
        f"“Neither” counts as half a win, so 50% is no preference. {INTERVALS}",
        ["Pair", "Trials", "Wins, %"],
        [(f"{row['source']} over {row['against']}", cells(SHARE, row["wins"])) for row in pairs],
    )
    yield Table(
        f"Bias by position: {name}",
        f"Sources stand first and second equally often, so without a bias the first is chosen in 50%. {INTERVALS}",
        ["Choice", "Trials", "Share, %"],
        [("The first, when one was chosen", cells(SHARE, first_chosen)), ("Neither", cells(SHARE, neither))],
    )


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    return asdict(value) if isinstance(value, Estimate) else value
