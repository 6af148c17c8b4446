from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header
from orjson import OPT_INDENT_2, dumps

from navstudy.analysis import Analysis, analyze
from navstudy.analysis.latex import as_latex
from navstudy.analysis.plots import interval_plot
from navstudy.analysis.report import as_html, presentation
from navstudy.analysis.tables import contrasts_table
from navstudy.models import Study
from navstudy.services.export import Selection
from navstudy.web.researcher.access import study_view


def as_json(analysis: Analysis) -> str:
    return dumps(analysis.to_json(), option=OPT_INDENT_2).decode()


FORMATS = {
    "html": (as_html, "text/html"),
    "tex": (as_latex, "application/x-tex"),
    "json": (as_json, "application/json"),
}


@study_view
def page(request: HttpRequest, study: Study) -> HttpResponse:
    analysis = analyze(study, "simulated" in request.GET)
    measure = next((m for m in analysis.recorded if m.key == request.GET.get("measure")), analysis.measures[0])
    context = presentation(analysis) | {
        "plot": interval_plot(analysis, measure),
        "contrasts": contrasts_table(analysis, measure),
        "has_dry_run": Selection(study, simulated=True).participants().exists(),
    }
    return render(request, "researcher/analysis.html", context)


@study_view
def download(request: HttpRequest, study: Study, extension: str) -> HttpResponse:
    analysis = analyze(study, "simulated" in request.GET)
    write, kind = FORMATS[extension]
    name = f"{study.slug}{'-simulated' if analysis.simulated else ''}-analysis.{extension}"
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(write(analysis), content_type=f"{kind}; charset=utf-8", headers=headers)
