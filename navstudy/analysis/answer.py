"""The result in plain sentences, which every presentation of an analysis leads with."""

from collections.abc import Sequence
from dataclasses import dataclass

from navstudy.analysis.planned import Equivalence
from navstudy.analysis.results import Analysis
from navstudy.analysis.tables import written_p
from navstudy.statistics.estimates import Contrast
from navstudy.statistics.measures import Measure

MOST_SENTENCES = 6  # of exploratory contrasts; the table has them all


@dataclass(frozen=True)
class Finding:
    verdict: str
    evidence: str
    beside: str = ""


@dataclass(frozen=True)
class Answer:
    planned: bool
    note: str
    findings: list[Finding]


def answer(analysis: Analysis) -> Answer:
    """The planned tests whenever there is a plan, whatever else was asked of this analysis."""
    planned, measures = analysis.planned, {measure.key: measure for measure in analysis.measures}
    if planned:
        measure, contrasts, equivalence = measures[planned.measure], planned.tests, planned.equivalence
        frozen = analysis.study.launched_at
        note = f"The plan was frozen at launch, on {frozen:%Y-%m-%d}." if frozen else "The plan is frozen at launch."
        note += " Everything else is exploratory."
    else:
        measure, equivalence = analysis.measure, analysis.equivalence
        contrasts = analysis.contrasts_in(measure.key)[:MOST_SENTENCES]
        note = "This study had no analysis plan, so every test is exploratory."
    several = len(planned.tests if planned else analysis.contrasts_in(measure.key)) > 1
    findings = [_finding(analysis, measure, one, equivalence, several) for one in contrasts]
    return Answer(planned is not None, note, findings or _means(analysis, measure))


def _finding(
    analysis: Analysis, measure: Measure, one: Contrast, equivalence: Sequence[Equivalence], several: bool
) -> Finding:
    name, ours, theirs = measure.name, f"“{one.condition}”", f"“{one.baseline}”"
    small = next((e for e in equivalence if (e.condition, e.baseline) == (one.condition, one.baseline)), None)
    margin = measure.write_amount(small.margin) if small else ""
    if one.p is None or one.difference is None:
        verdict = f"{name} with {ours} cannot be tested against {theirs} yet."
    elif one.significant:
        verdict = f"{name} was {'higher' if one.difference > 0 else 'lower'} with {ours} than with {theirs}"
        verdict += f", but by less than the {margin} that would matter." if small and small.equivalent else "."
    elif small and small.equivalent:
        verdict = f"{name} with {ours} was equivalent to that with {theirs}: within {margin}."
    else:
        verdict = f"{name} did not differ significantly between {ours} and {theirs}"
        verdict += f", but a difference of {margin} cannot be ruled out." if small else "."
    evidence = _evidence(analysis, measure, one)
    if one.p is not None:
        evidence += f"; {_p(one.p_adjusted, several)}"
    if small:
        evidence += f"; for equivalence, {_p(small.p_adjusted, several)}"
    return Finding(verdict, f"{evidence}.", _beside(analysis, measure, one))


def _beside(analysis: Analysis, measure: Measure, one: Contrast) -> str:
    for other in analysis.recorded:
        for same in analysis.contrasts_in(other.key) if other.key == measure.beside else []:
            if (same.condition, same.baseline) == (one.condition, one.baseline):
                return f"{other.name} (exploratory): {_evidence(analysis, other, same)}."
    return ""


def _evidence(analysis: Analysis, measure: Measure, one: Contrast) -> str:
    means = {condition.name: condition.estimates[measure.key].mean for condition in analysis.conditions}
    text = f"{_value(measure, means[one.condition])} against {_value(measure, means[one.baseline])}"
    text += f", a difference of {measure.write(one.difference, signed=True)} {measure.difference_unit}".rstrip()
    return text if one.low is None else f"{text}, 95% interval {measure.write_interval(one.low, one.high)}"


def _means(analysis: Analysis, measure: Measure) -> list[Finding]:
    """For a study with nothing to compare."""
    findings = []
    for condition in analysis.conditions[:MOST_SENTENCES]:
        if (found := condition.estimates[measure.key]).n:
            interval = measure.write_interval(found.low, found.high)
            verdict = f"{measure.name} was {_value(measure, found.mean)} with “{condition.name}”."
            findings.append(Finding(verdict, f"95% interval {interval}." if interval else "Too few for an interval."))
    return findings


def _value(measure: Measure, value: float | None) -> str:
    return measure.write(value) + (measure.unit if measure.unit in ("", "%") else f" {measure.unit}")


def _p(p: float | None, adjusted: bool) -> str:
    text = written_p(p)
    return f"{'adjusted ' if adjusted else ''}p {text if text.startswith('<') else f'= {text}'}"
