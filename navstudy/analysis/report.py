"""An analysis as HTML: the parts that the page and the report share, and the report."""

from importlib.metadata import version
from typing import Any

from django.template.loader import render_to_string
from django.utils import timezone

from navstudy.analysis.answer import answer
from navstudy.analysis.detail_tables import exclusions_table, order_tables, routes_table, split_tables
from navstudy.analysis.figures import figures, means_figure
from navstudy.analysis.methods import methods_paragraph
from navstudy.analysis.results import Analysis
from navstudy.analysis.tables import (
    SIMULATED,
    contrasts_table,
    leading_tables,
    means_tables,
    medians_table,
)


def presentation(analysis: Analysis) -> dict[str, Any]:
    return {
        "study": analysis.study,
        "analysis": analysis,
        "simulated": SIMULATED if analysis.simulated else "",
        "answer": answer(analysis),
        "figures": figures(analysis),
        "contrasts": leading_tables(analysis),
        "means": [*means_tables(analysis), medians_table(analysis)],
        "routes": routes_table(analysis),
        "order": order_tables(analysis),
        "exclusions": exclusions_table(analysis),
        "split": split_tables(analysis),
        "methods": methods_paragraph(analysis),
    }


def as_html(analysis: Analysis) -> str:
    """One file that loads nothing and runs no script."""
    shown = presentation(analysis)
    others = [(m, contrasts_table(analysis, m)) for m in analysis.recorded if m != analysis.measure]
    sections = [(means_figure(analysis, m), None if table in shown["contrasts"] else table) for m, table in others]
    made = {"sections": sections, "made": timezone.now(), "version": version("navstudy"), "report": True}
    return render_to_string("researcher/report.html", shown | made)
