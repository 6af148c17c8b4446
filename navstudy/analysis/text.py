"""An analysis for the terminal."""

import textwrap

from navstudy.analysis.results import Analysis
from navstudy.analysis.tables import SIMULATED, contrasts_table, kind_tables, means_tables
from navstudy.statistics.tables import Table


def as_text(analysis: Analysis) -> str:
    counts = analysis.counts
    title = analysis.study.config.title + (f" ({SIMULATED})" if analysis.simulated else "")
    if not counts.trials:
        return f"{title}\nNo scored trials yet."
    parts = [f"{title}\nTrials: {counts.trials:,}. Participants: {counts.participants:,}. Routes: {counts.routes:,}."]
    parts += map(_wrapped, analysis.cautions)
    contrasts = [contrasts_table(analysis, measure) for measure in analysis.recorded]
    tables = [table for table in [*means_tables(analysis), *contrasts, *kind_tables(analysis)] if table.rows]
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
