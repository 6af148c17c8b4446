"""An analysis as tables of text, so that the terminal, LaTeX and the pages round and word every number alike."""

import math
from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter

from navstudy.analysis.details import Interaction
from navstudy.analysis.planned import Equivalence
from navstudy.analysis.results import Analysis
from navstudy.statistics.estimates import Contrast
from navstudy.statistics.measures import MISSING, Measure
from navstudy.statistics.tables import Cell, Table, mean_cell

SIMULATED = "SIMULATED participants, not people"
INTERVALS = "Means with 95% intervals that allow for both participants and routes."
CONTRASTS = (
    "Each interval and p is for that contrast alone. Adjusted p is by Holm's method over the contrasts in this table, "
    "and decides what is significant."
)


def means_table(analysis: Analysis, measures: Sequence[Measure], title: str = "Conditions") -> Table:
    rows = [
        (
            c.name,
            [Cell(str(c.participants)), Cell(str(c.n)), *(mean_cell(m, c.estimates[m.key], c.n) for m in measures)],
        )
        for c in analysis.conditions
    ]
    return Table(title, INTERVALS, ["Condition", "People", "Trials", *(m.label for m in measures)], rows)


def means_tables(analysis: Analysis) -> list[Table]:
    """In groups that fit the width of a page."""
    groups = [(title, list(group)) for title, group in groupby(analysis.recorded, attrgetter("group"))]
    return [
        means_table(analysis, group[start : start + 5], title)
        for title, group in groups or [(analysis.measures[0].group, [])]
        for start in range(0, len(group) or 1, 5)
    ]


def medians_table(analysis: Analysis) -> Table:
    skewed = [m for m in analysis.recorded if math.isinf(m.high)]
    rows = [(c.name, [Cell(m.write(c.estimates[m.key].median)) for m in skewed]) for c in analysis.conditions]
    note = "A few long trials can pull a mean far from the usual trial. Tests are of the means."
    return Table("Medians", note, ["Condition", *(m.label for m in skewed)], rows if skewed else [])


def contrasts_table(analysis: Analysis, measure: Measure) -> Table:
    contrasts, planned = analysis.contrasts_in(measure.key), analysis.planned
    equivalence = analysis.equivalence if measure == analysis.measure else []
    if planned and contrasts and contrasts == planned.tests and equivalence in ([], planned.equivalence):
        return planned_table(analysis)
    return _tests_table(f"Exploratory contrasts: {measure.name}", measure, contrasts, equivalence)


def planned_table(analysis: Analysis) -> Table:
    planned = analysis.planned
    assert planned
    measure = next(measure for measure in analysis.measures if measure.key == planned.measure)
    return _tests_table(f"Planned contrasts: {measure.name}", measure, planned.tests, planned.equivalence)


def leading_tables(analysis: Analysis) -> list[Table]:
    """The planned contrasts, then any others in the measure that is looked at and in the one beside it."""
    tables = [planned_table(analysis)] if analysis.planned else []
    measures = [analysis.measure, *(m for m in analysis.recorded if m.key == analysis.measure.beside)]
    return tables + [table for m in measures if (table := contrasts_table(analysis, m)) not in tables]


def _tests_table(
    title: str, measure: Measure, contrasts: Sequence[Contrast], equivalence: Sequence[Equivalence]
) -> Table:
    small, note, rows = {(one.condition, one.baseline): one for one in equivalence}, CONTRASTS, []
    head = ["Contrast", difference_label(measure), "p", "Adjusted p", *["Equivalence p"] * bool(small), "Result"]
    for c in contrasts:
        same = small.get((c.condition, c.baseline))
        p_values = [c.p, c.p_adjusted, *[same.p_adjusted if same else None] * bool(small)]
        cells = [difference_cell(measure, c), *(Cell(written_p(p)) for p in p_values), _verdict(c, same)]
        rows.append((contrast_name(c), cells))
    if equivalence:
        margin = measure.write_amount(equivalence[0].margin)
        note += f" Equivalence is by two one-sided tests against ±{margin}, adjusted in the same way."
    return Table(title, note, head, rows)


def contrast_name(one: Contrast | Interaction) -> str:
    return f"{one.condition} − {one.baseline}"


def difference_label(measure: Measure) -> str:
    return f"Difference, {measure.difference_unit}" if measure.unit else "Difference"


def difference_cell(measure: Measure, one: Contrast) -> Cell:
    return Cell(measure.write(one.difference, signed=True), measure.write_interval(one.low, one.high))


def written_p(p: float | None) -> str:
    if p is None:
        return MISSING
    return "< 0.001" if p < 0.001 else f"{p:.4f}" if f"{p:.3f}" == "0.050" else f"{p:.3f}"


def _verdict(contrast: Contrast, small: Equivalence | None) -> Cell:
    if contrast.p is None:
        return Cell("Cannot be tested")
    if small and small.equivalent:
        return Cell("Significant, but small" if contrast.significant else "Equivalent", marked=True)
    return Cell("Significant", marked=True) if contrast.significant else Cell("Not significant")
