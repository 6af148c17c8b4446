"""The analysis of one study. The command, the page and the report all present this."""

from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from navstudy.analysis.highlights import HighlightUse, highlight_use
from navstudy.analysis.observations import observe
from navstudy.kinds import kind_of
from navstudy.kinds.base import Findings
from navstudy.models import Participant, Study
from navstudy.models.config import NO_HIGHLIGHTS
from navstudy.services.export import Selection
from navstudy.statistics.estimates import Contrast, Estimate, contrast, estimate
from navstudy.statistics.inference import ALPHA
from navstudy.statistics.measures import Measure
from navstudy.statistics.observations import Observations

FEW = 10  # with fewer participants or routes than this, intervals and tests are rough


@dataclass(frozen=True)
class ConditionResult:
    name: str
    n: int  # trials
    participants: int
    routes: int
    estimates: dict[str, Estimate]  # by the measure's key
    highlights: HighlightUse | None


@dataclass(frozen=True)
class Counts:
    trials: int
    participants: int
    routes: int
    fewest_trials_each: int
    most_trials_each: int
    in_several_conditions: int  # this and the rest count participants
    unfinished: int  # whose scored trials count, though they have not completed the study
    excluded: int  # whose trials do not count


@dataclass(frozen=True)
class Analysis:
    study: Study
    simulated: bool
    counts: Counts
    measures: list[Measure]
    conditions: list[ConditionResult]
    contrasts: list[Contrast]
    findings: Findings

    @property
    def recorded(self) -> list[Measure]:
        """The measures that some trial has."""
        return [measure for measure in self.measures if any(c.estimates[measure.key].n for c in self.conditions)]

    @property
    def cautions(self) -> list[str]:
        cautions = []
        if small := [c.name for c in self.conditions if c.n and min(c.participants, c.routes) < FEW]:
            cautions.append(
                f"Fewer than {FEW} participants or routes in: {', '.join(small)}. Intervals and tests there are "
                "rough, and need at least two of each."
            )
        if self.counts.trials and not self.simulated and self.study.status != Study.Status.CLOSED:
            cautions.append(
                "The study is not closed. Stopping as soon as a contrast is significant inflates false positives."
            )
        return cautions

    def to_json(self) -> dict[str, Any]:
        conditions = {}
        for condition in self.conditions:
            fields = asdict(condition)
            name, estimates = fields.pop("name"), fields.pop("estimates")
            conditions[name] = fields | estimates
        return {
            "study": self.study.slug,
            "simulated": self.simulated,
            "alpha": ALPHA,
            "correction": "holm",
            "counts": asdict(self.counts),
            "cautions": self.cautions,
            "conditions": conditions,
            "contrasts": [asdict(one) for one in self.contrasts],
            **self.findings.numbers,
        }


def analyze(study: Study, simulated: bool = False) -> Analysis:
    """From the trials in the export's `trials.csv`: people's, or with `simulated` the dry run's."""
    selection = Selection(study, simulated)
    observed = observe(selection)
    names = [condition.name for condition in study.config.conditions]
    return Analysis(
        study=study,
        simulated=simulated,
        counts=_counts(selection, observed),
        measures=observed.measures,
        conditions=[_condition(study, observed, number) for number in range(len(names))],
        contrasts=contrast(observed.sample, observed.values, observed.measures, names),
        findings=kind_of(study.config).findings(study, observed),
    )


def _condition(study: Study, observed: Observations, number: int) -> ConditionResult:
    config, rows = study.config.conditions[number], observed.sample.condition == number
    sample = observed.sample[rows]
    estimates = estimate(sample, observed.values[rows], observed.measures)
    shows = config.highlights != NO_HIGHLIGHTS
    use = highlight_use(observed, number, config.suggestions, study.imported) if shows else None
    return ConditionResult(config.name, len(sample), len(sample.participants), len(sample.routes), estimates, use)


def _counts(selection: Selection, observed: Observations) -> Counts:
    sample, people = observed.sample, observed.sample.participants
    seen = np.unique(np.column_stack([people.codes, sample.condition]), axis=0)[:, 0]
    statuses = {trial["participant_id"]: trial["participant__status"] for trial in observed.trials}
    each = Counter({trial["id"]: trial["participant_id"] for trial in observed.trials}.values())
    return Counts(
        trials=each.total(),
        participants=len(people),
        routes=len(sample.routes),
        fewest_trials_each=min(each.values(), default=0),
        most_trials_each=max(each.values(), default=0),
        in_several_conditions=int((np.bincount(seen) > 1).sum()),
        unfinished=sum(status != Participant.Status.COMPLETED for status in statuses.values()),
        excluded=selection.participants().exclude(exclusion="").count(),
    )
