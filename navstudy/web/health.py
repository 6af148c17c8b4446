from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse

from navstudy.services import health


@login_not_required
def healthz(request: HttpRequest) -> HttpResponse:
    """503 while events cannot be saved. Other problems are only named, so that no proxy drops a site that people are
    using, unless the check is `?strict`."""
    problems = health.problems()
    failing = any(problem.stops_saving or "strict" in request.GET for problem in problems)
    codes = dict.fromkeys(problem.code for problem in problems) or ["ok"]
    return HttpResponse("".join(f"{code}\n" for code in codes), "text/plain", status=503 if failing else 200)
