from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header

from navstudy.models import Study
from navstudy.services.export import Selection
from navstudy.services.export.encoding import csv_chunks
from navstudy.services.export.pay import ledger_table
from navstudy.services.pay import ledger
from navstudy.web.researcher.access import study_view


@study_view
def page(request: HttpRequest, study: Study) -> HttpResponse:
    wanted = request.GET.get("q", "").replace("\0", "").strip()
    rows = [
        row | {"label": ledger.Action(row["action"]).label}
        for row in ledger.rows(study, identified=True)
        if not wanted or wanted.upper() == row["participant"].upper() or wanted == row["external_id"]
    ]
    shown = Paginator(rows[::-1], 100).get_page(request.GET.get("page"))
    context = {"study": study, "page": shown, "wanted": wanted, "totals": ledger.totals(study)}
    return render(request, "researcher/pay/ledger.html", context)


@study_view
def download(request: HttpRequest, study: Study) -> HttpResponse:
    table = ledger_table(Selection(study, identified="identified" in request.GET))
    headers = {"Content-Disposition": content_disposition_header(True, f"{study.slug}-ledger.csv")}
    return HttpResponse(csv_chunks(table.columns, table.rows()), content_type="text/csv", headers=headers)
