"""An analysis as HTML: the parts that the page and the report share, and the report."""

from importlib.metadata import version
from typing import Any

from django.template.loader import render_to_string
from django.utils import timezone

from navstudy.analysis.methods import methods_paragraph
from navstudy.analysis.plots import interval_plot
from navstudy.analysis.results import Analysis
from navstudy.analysis.tables import SIMULATED, contrasts_table, kind_tables, means_tables


def presentation(analysis: Analysis) -> dict[str, Any]:
    return {
        "study": analysis.study,
        "analysis": analysis,
        "simulated": SIMULATED if analysis.simulated else "",
        "means": means_tables(analysis),
        "highlights": kind_tables(analysis),
        "methods": methods_paragraph(analysis),
    }


def as_html(analysis: Analysis) -> str:
    """One file that loads nothing and runs no script."""
    sections = [(interval_plot(analysis, m), contrasts_table(analysis, m)) for m in analysis.recorded]
    made = {"sections": sections, "made": timezone.now(), "version": version("navstudy")}
    return render_to_string("researcher/report.html", presentation(analysis) | made)
