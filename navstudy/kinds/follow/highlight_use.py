"""What participants did with highlights, and how they fared when the highlights were right, wrong or absent."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from navcore.spans import Span
from navstudy.kinds.follow.choices import describe_choice, is_correct
from navstudy.kinds.follow.measures import SUCCESS
from navstudy.statistics.estimates import Estimate, estimate
from navstudy.statistics.observations import Observations

VERDICTS = {
    "right": "every highlight was on a gold hallucination",
    "wrong": "at least one highlight was on correct words",
    "silent": "nothing was highlighted",
    "unlabelled": "there were highlights, but no gold labels to judge them by",
}


@dataclass(frozen=True)
class Share:
    """Out of the highlights for which the answer is known; `rate` is None if there are none."""

    count: int
    of: int
    rate: float | None


@dataclass(frozen=True)
class HighlightUse:
    shown: int
    hallucinated: Share  # of those in tasks with gold labels
    opened: Share  # of those that had suggestions to open; imported trials do not record it
    corrected: Share  # of those that had suggestions: replaced or deleted when the participant stopped
    corrected_rightly: Share  # of the corrections in tasks with gold labels
    chosen_rightly: Share  # the same, with choices of the original and of "none of these"
    reasons_opened: Share  # of those that offered a reason
    success_by_reasons: dict[str, Estimate]  # of trials that offered any: "opened" one, or left all "unopened"
    success: dict[str, Estimate]  # by the keys of VERDICTS


class _Shown:
    """One stimulus's highlights, and what is true of them."""

    def __init__(self, stimulus: dict[str, Any]) -> None:
        self.spans = list(map(Span.from_json, stimulus["highlights"]))
        gold = list(map(Span.from_json, stimulus["gold"])) if self.spans and stimulus["gold"] is not None else None
        self.hits = [] if gold is None else [any(map(span.overlaps, gold)) for span in self.spans]
        self.reasons = sum(map(bool, stimulus["reasons"]))
        self._instruction, self._gold = stimulus["task__instruction"], gold

    @property
    def verdict(self) -> str:
        if not self.hits:
            return "unlabelled" if self.spans else "silent"
        return "right" if all(self.hits) else "wrong"

    def is_correct(self, span: Span, choice: int | str) -> bool | None:
        return is_correct(self._instruction, self._gold, span, *describe_choice(span, choice))


def highlight_use(observed: Observations, condition: int, suggestions: bool, imported: bool) -> HighlightUse:
    rows = np.flatnonzero(observed.sample.condition == condition)
    trials = [observed.trials[row] for row in rows]
    stimuli = {pk: _Shown(observed.stimuli[pk]) for pk in {trial["stimulus_id"] for trial in trials}}
    shown = [stimuli[trial["stimulus_id"]] for trial in trials]
    made = Counter(
        (trial["stimulus_id"], *choice) for trial in trials for choice in trial["progress"]["choices"].items()
    )
    judged: Counter[tuple[bool, bool | None]] = Counter()  # by whether a choice edits the text, and is correct
    for (pk, place, choice), count in made.items():
        judged[isinstance(choice, int), stimuli[pk].is_correct(stimuli[pk].spans[int(place)], choice)] += count
    right, wrong = (judged[True, correct] + judged[False, correct] for correct in (True, False))
    total = sum(len(stimulus.spans) for stimulus in shown)
    openable = total if suggestions else 0
    verdicts = np.array([stimulus.verdict for stimulus in shown], dtype=str)
    parts, successes = {name: rows[verdicts == name] for name in VERDICTS}, observed.column(SUCCESS)
    offered = np.array([stimulus.reasons > 0 for stimulus in shown], dtype=bool)
    read = np.array([len(trial["progress"]["reasons"]) > 0 for trial in trials], dtype=bool)

    def success_in(part: np.ndarray) -> Estimate:
        return estimate(observed.sample[part], successes[part, None], [SUCCESS])[SUCCESS.key]

    return HighlightUse(
        shown=total,
        hallucinated=_share(
            sum(sum(stimulus.hits) for stimulus in shown), sum(len(stimulus.hits) for stimulus in shown)
        ),
        opened=_share(sum(len(trial["progress"]["opened"]) for trial in trials), 0 if imported else openable),
        corrected=_share(sum(count for (edited, _), count in judged.items() if edited), openable),
        corrected_rightly=_share(judged[True, True], judged[True, True] + judged[True, False]),
        chosen_rightly=_share(right, right + wrong),
        reasons_opened=_share(
            sum(len(trial["progress"]["reasons"]) for trial in trials), sum(stimulus.reasons for stimulus in shown)
        ),
        success_by_reasons={"opened": success_in(rows[read]), "unopened": success_in(rows[offered & ~read])},
        success={name: success_in(part) for name, part in parts.items()},
    )


def _share(count: int, of: int) -> Share:
    return Share(count, of, count / of if of else None)
