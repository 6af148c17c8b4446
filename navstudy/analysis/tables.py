"""An analysis as tables of text, so that the terminal, LaTeX and the pages round and word every number alike."""

from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter

from navstudy.analysis.highlights import VERDICTS, Share
from navstudy.analysis.results import Analysis
from navstudy.kinds.follow.measures import SUCCESS
from navstudy.statistics.estimates import Contrast
from navstudy.statistics.measures import MISSING, Measure
from navstudy.statistics.tables import Cell, Table, mean_cell

SIMULATED = "SIMULATED participants, not people"
INTERVALS = "Means with 95% intervals that allow for both participants and routes."
CONTRASTS = (
    "Each interval and p is for that contrast alone. Adjusted p is by Holm's method over the pairs of conditions "
    "in the measure, and decides what is significant."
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


def contrasts_table(analysis: Analysis, measure: Measure) -> Table:
    rows = [
        (
            f"{c.condition} − {c.baseline}",
            [
                Cell(measure.write(c.difference, signed=True), measure.write_interval(c.low, c.high)),
                Cell(_p(c.p)),
                Cell(_p(c.p_adjusted)),
                _verdict(c),
            ],
        )
        for c in analysis.contrasts
        if c.measure == measure.key
    ]
    unit = {"%": ", points", "": ""}.get(measure.unit, f", {measure.unit}")
    return Table(
        f"Contrasts: {measure.name}", CONTRASTS, ["Contrast", f"Difference{unit}", "p", "Adjusted p", "Result"], rows
    )


def kind_tables(analysis: Analysis) -> list[Table]:
    """What the study's kind has to say beyond means and contrasts."""
    return [*analysis.findings.tables, *_highlight_tables(analysis)]


def _highlight_tables(analysis: Analysis) -> list[Table]:
    uses = {c.name: c.highlights for c in analysis.conditions if c.highlights and c.n}
    if not uses:
        return []
    counts = Table(
        "What highlights did",
        "Only highlights with suggestions can be opened or corrected. Judging a highlight or a correction needs gold "
        "labels. A dash is unknown or does not apply.",
        ["Condition", "Shown", "On an error, %", "Opened, %", "Corrected, %", "Corrected rightly, %"],
        [
            (name, [Cell(str(u.shown)), *map(_share, (u.hallucinated, u.opened, u.corrected, u.corrected_rightly))])
            for name, u in uses.items()
        ],
    )
    verdicts = [v for v in VERDICTS if v != "unlabelled" or any(use.success[v].n for use in uses.values())]
    meanings = " ".join(f"{verdict.capitalize()}: {VERDICTS[verdict]}." for verdict in verdicts)
    success = Table(
        "Success by what was highlighted",
        f"{meanings} These are different instructions, so a gap between columns is not an effect of the highlights.",
        ["Condition", *(f"{verdict.capitalize()}, %" for verdict in verdicts)],
        [(name, [mean_cell(SUCCESS, use.success[verdict]) for verdict in verdicts]) for name, use in uses.items()],
    )
    reasons = Table(
        "What reasons did",
        "Participants choose whether to open a reason, so a gap between the last two columns is not its effect.",
        ["Condition", "Reasons opened, %", "Success with one opened, %", "Success with none opened, %"],
        [
            (
                name,
                [_share(use.reasons_opened), *(mean_cell(SUCCESS, part) for part in use.success_by_reasons.values())],
            )
            for name, use in uses.items()
            if use.reasons_opened.of
        ],
    )
    return [counts, success, reasons] if reasons.rows else [counts, success]


def _share(share: Share) -> Cell:
    return Cell(SUCCESS.write(share.rate), f"({share.count} of {share.of})" if share.of else "")


def _p(p: float | None) -> str:
    if p is None:
        return MISSING
    return "< 0.001" if p < 0.001 else f"{p:.4f}" if f"{p:.3f}" == "0.050" else f"{p:.3f}"


def _verdict(contrast: Contrast) -> Cell:
    if contrast.p is None:
        return Cell("Cannot be tested")
    return Cell("Significant", marked=True) if contrast.significant else Cell("Not significant")
