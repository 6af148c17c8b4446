from typing import Any

from django import forms
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from orjson import OPT_INDENT_2, dumps

from navcore.errors import InputError
from navstudy.analysis import Analysis, analyze
from navstudy.analysis.figures import figures
from navstudy.analysis.latex import as_latex
from navstudy.analysis.report import as_html, presentation
from navstudy.kinds import kind_of
from navstudy.models import Study
from navstudy.services.export import Selection
from navstudy.services.studies.analysis_plans import primary_measure, usual_baseline
from navstudy.web.researcher.access import attachment, study_view


def as_json(analysis: Analysis) -> str:
    return dumps(analysis.to_json(), option=OPT_INDENT_2).decode()


FORMATS = {"html": as_html, "tex": as_latex, "json": as_json}


class ChoicesForm(forms.Form):
    baseline = forms.CharField(required=False, strip=False)
    measure = forms.CharField(required=False)
    split = forms.CharField(required=False, strip=False)
    effect = forms.FloatField(required=False, min_value=0)  # as the page writes it: a rate in points


def _analysis(study: Study, query: QueryDict) -> Analysis:
    """A choice that does not fit this study, as from an old link, is dropped."""
    form, config = ChoicesForm(query), study.config
    form.is_valid()
    given = form.cleaned_data
    measure = next((m for m in kind_of(config).measures(config) if m.key == given.get("measure")), None)
    effect = (given.get("effect") or 0) / (measure or primary_measure(config)).factor
    baseline = next((c.name for c in config.conditions if c.name == given.get("baseline")), None)
    choices: dict[str, Any] = {
        "baseline": baseline,
        "measure": measure and measure.key,
        "smallest_effect": effect or None,
    }
    try:
        return analyze(study, "simulated" in query, split=given.get("split") or None, **choices)
    except InputError:
        return analyze(study, "simulated" in query, **choices)


@study_view
def page(request: HttpRequest, study: Study) -> HttpResponse:
    query = request.GET.copy()
    if study.config.plan is None:
        query.setdefault("baseline", usual_baseline(study.config))
    analysis = _analysis(study, query)
    context = presentation(analysis) | {
        "query": query,
        "has_dry_run": Selection(study, simulated=True).participants().exists(),
    }
    return render(request, "researcher/analysis.html", context)


@study_view
def download(request: HttpRequest, study: Study, extension: str) -> HttpResponse:
    analysis = _analysis(study, request.GET)
    return attachment(_name(analysis, f"analysis.{extension}"), FORMATS[extension](analysis))


@study_view
def figure(request: HttpRequest, study: Study, figure: str, extension: str) -> HttpResponse:
    analysis = _analysis(study, request.GET)
    if (drawn := figures(analysis).get(figure)) is None:
        raise Http404
    return attachment(_name(analysis, f"{figure}.{extension}"), getattr(drawn, extension))


def _name(analysis: Analysis, ending: str) -> str:
    return f"{analysis.study.slug}{'-simulated' if analysis.simulated else ''}-{ending}"
