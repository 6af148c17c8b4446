"""An analysis for the terminal."""

import textwrap

from navstudy.analysis.answer import answer
from navstudy.analysis.detail_tables import exclusions_table, order_tables, split_tables
from navstudy.analysis.results import Analysis
from navstudy.analysis.tables import (
    SIMULATED,
    contrasts_table,
    leading_tables,
    means_tables,
    medians_table,
)
from navstudy.statistics.tables import Table


def as_text(analysis: Analysis) -> str:
    counts = analysis.counts
    title = analysis.study.config.title + (f" ({SIMULATED})" if analysis.simulated else "")
    if not counts.trials:
        return f"{title}\nNo scored trials yet."
    parts = [f"{title}\nTrials: {counts.trials:,}. Participants: {counts.participants:,}. Routes: {counts.routes:,}."]
    said = answer(analysis)
    parts += [_wrapped(f"{one.verdict} {one.evidence} {one.beside}") for one in said.findings]
    departures = [f"Departure from the plan: {one}" for one in analysis.planned.departures] if analysis.planned else []
    parts += map(_wrapped, [said.note, *departures, *analysis.cautions])
    tables = [*leading_tables(analysis), *split_tables(analysis), *analysis.findings.tables]
    tables += [*means_tables(analysis), medians_table(analysis), *order_tables(analysis)]
    tables += [exclusions_table(analysis)] * (len(analysis.exclusions) > 1)
    tables += [table for m in analysis.recorded if (table := contrasts_table(analysis, m)) not in tables]
    tables += [table for folded in analysis.findings.folded.values() for table in folded]
    tables = [table for table in tables if table.rows]
    for table, following in zip(tables, [*tables[1:], None], strict=True):
        parts.append(_aligned(table))
        if following is None or following.note != table.note:
            parts.append(_wrapped(table.note))
    return "\n\n".join(parts)


def _aligned(table: Table) -> str:
    rows = [table.head] + [[name, *(f"{c.text} {c.detail}".strip() for c in cells)] for name, cells in table.rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    lines = ["  ".join(text.ljust(width) for text, width in zip(row, widths, strict=True)).rstrip() for row in rows]
    return "\n".join([table.title, *lines])


def _wrapped(text: str) -> str:
    return textwrap.fill(text, 100)
