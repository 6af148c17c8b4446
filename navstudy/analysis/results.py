"""The analysis of one study. The command, the page and the report all present this."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from navcore.errors import InputError
from navstudy.analysis import details
from navstudy.analysis.flow import Flow, flow_of
from navstudy.analysis.groupings import Variable, grouped, variables
from navstudy.analysis.planned import Equivalence, Planned, departures, equivalences
from navstudy.kinds import kind_of
from navstudy.kinds.base import Findings
from navstudy.models import Participant, Study
from navstudy.models.config import StudyConfig
from navstudy.services.export import Selection
from navstudy.services.export.observations import observe
from navstudy.services.export.snapshot import snapshot
from navstudy.services.studies.analysis_plans import plan_faults, primary_measure, usual_baseline
from navstudy.statistics.estimates import Contrast, Estimate, Pair, contrast, estimate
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
    findings: dict[str, Any]  # the kind's own, by their keys in the JSON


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
    flow: Flow
    planned: Planned | None
    baseline: str | None  # if one was chosen for this analysis
    variables: list[Variable]  # what it can be split by
    # The rest are closer looks at one measure.
    measure: Measure
    equivalence: list[Equivalence]
    routes: list[details.RouteResult]
    order: details.Order | None
    exclusions: list[details.Part]
    split: details.Split | None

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
        if self.counts.trials and not self.simulated and self.study.status_of_results != Study.Status.CLOSED:
            cautions.append(
                "The study is not closed. Stopping as soon as a contrast is significant inflates false positives."
            )
        return cautions

    def is_planned(self, one: Contrast) -> bool:
        return self.planned is not None and one in self.planned.tests

    def contrasts_in(self, key: str) -> list[Contrast]:
        return [one for one in self.contrasts if one.measure == key]

    @property
    def pooled(self) -> bool:
        """Whether routes have a mean over all conditions."""
        return all(route.mean is not None for route in self.routes)

    @property
    def route_order(self) -> str:
        return "from the lowest mean to the highest" if self.pooled else "by the first condition's mean"

    def to_json(self) -> dict[str, Any]:
        conditions = {}
        for condition in self.conditions:
            fields = asdict(condition)
            name, estimates, findings = map(fields.pop, ("name", "estimates", "findings"))
            for measure in self.measures:
                if math.isfinite(measure.high):
                    del estimates[measure.key]["median"]
            conditions[name] = fields | findings | estimates
        return {
            "study": self.study.slug,
            "simulated": self.simulated,
            "alpha": ALPHA,
            "correction": "holm",
            "counts": asdict(self.counts),
            "cautions": self.cautions,
            "conditions": conditions,
            "contrasts": [asdict(one) | {"planned": self.is_planned(one)} for one in self.contrasts],
            "plan": self.planned and asdict(self.planned),
            "flow": asdict(self.flow),
            "rescored": self.study.origin.get("rescored", []),
            "measure": self.measure.key,
            "equivalence": [asdict(one) for one in self.equivalence],
            "routes": [vars(route) for route in self.routes],
            "order": self.order and asdict(self.order),
            "exclusions": [asdict(part) for part in self.exclusions],
            "split": self.split and asdict(self.split),
            **self.findings.numbers,
        }


def analyze(
    study: Study,
    simulated: bool = False,
    *,
    baseline: str | None = None,
    measure: str | None = None,
    split: str | None = None,
    smallest_effect: float | None = None,
) -> Analysis:
    """From the trials in the export's `trials.csv`: people's, or with `simulated` the dry run's.

    The contrasts are those against `baseline`, or else the plan's, or else all pairs. `measure` is the one to look at
    closely, by default the primary one. `split` is the key of a questionnaire's question or a task's tag.
    """
    config, selection = study.config, Selection(study, simulated)
    names = [condition.name for condition in config.conditions]
    if fault := next(plan_faults(config), None):
        raise InputError(fault[1])
    if baseline is not None and baseline not in names:
        raise InputError(f"there is no condition named {baseline}; there are: {', '.join(names)}")
    if smallest_effect is not None and not 0 < smallest_effect < math.inf:
        raise InputError("the smallest effect must be a number above 0")
    with snapshot():
        everyone = observe(selection, with_excluded=True)
        kept = set(selection.counted().order_by().values_list("participant_id", flat=True))
        observed = everyone[np.isin(everyone.sample.participant, list(kept))]
        flow = flow_of(selection, set(everyone.sample.participant.tolist()))
        known, findings = variables(selection, observed), kind_of(config).findings(study, observed)
        planned = _planned(selection, observed, flow, names)

    pairs = _pairs(config, baseline)
    contrasts = contrast(observed.sample, observed.values, observed.measures, names, pairs)
    chosen = primary_measure(config) if measure is None else _named(measure, observed.measures, "measure")
    focus = details.Focus(chosen, pairs or _pairs(config, usual_baseline(config)) or [], names)
    if smallest_effect is None and config.plan and chosen == primary_measure(config):
        smallest_effect = config.plan.smallest_effect
    counts, parts = _counts(observed, flow), None
    if split is not None:
        variable = _named(split, known, "answer or tag to split by")
        parts = details.split(observed, focus, variable.label, *grouped(list(map(variable.of_trial, observed.trials))))
    return Analysis(
        study=study,
        simulated=simulated,
        counts=counts,
        measures=observed.measures,
        conditions=[_condition(name, observed, number, findings) for number, name in enumerate(names)],
        contrasts=contrasts,
        findings=findings,
        flow=flow,
        planned=planned,
        baseline=baseline,
        variables=known,
        measure=chosen,
        equivalence=equivalences([one for one in contrasts if one.measure == chosen.key], smallest_effect),
        routes=details.by_route(observed, focus),
        order=details.order_effects(observed, focus) if counts.in_several_conditions and study.logged else None,
        exclusions=details.by_exclusions(observed, everyone, focus),
        split=parts,
    )


def _pairs(config: StudyConfig, baseline: str | None) -> list[Pair] | None:
    names = [condition.name for condition in config.conditions]
    if baseline is not None:
        return [(names.index(baseline), number) for number, name in enumerate(names) if name != baseline]
    if config.plan is None:
        return None
    return [(names.index(base), names.index(name)) for name, base in config.plan.pairs(names)]


def _planned(selection: Selection, observed: Observations, flow: Flow, names: list[str]) -> Planned | None:
    config = selection.study.config
    if config.plan is None:
        return None
    measure = primary_measure(config)
    made = contrast(observed.sample, observed.values, observed.measures, names, _pairs(config, None))
    tests = [one for one in made if one.measure == measure.key]
    equivalence = equivalences(tests, config.plan.smallest_effect)
    return Planned(measure.key, tests, equivalence, list(departures(selection, flow, tests)))


def _named[Keyed: (Measure, Variable)](key: str, options: Sequence[Keyed], what: str) -> Keyed:
    """A variable's key can be given without its prefix."""
    for option in options:
        if key in (option.key, option.key.partition(":")[2]):
            return option
    raise InputError(f"there is no {what} named {key}; there are: {', '.join(o.key for o in options) or 'none'}")


def _condition(name: str, observed: Observations, number: int, findings: Findings) -> ConditionResult:
    rows = observed.sample.condition == number
    sample, own = observed.sample[rows], findings.conditions.get(name, {})
    estimates = estimate(sample, observed.values[rows], observed.measures)
    return ConditionResult(name, len(sample), len(sample.participants), len(sample.routes), estimates, own)


def _counts(observed: Observations, flow: Flow) -> Counts:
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
        excluded=sum(flow.excluded.values()),
    )
