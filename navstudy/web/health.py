from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse

from navstudy.models import Study


@login_not_required
def healthz(request: HttpRequest) -> HttpResponse:
    """200 only while the database answers."""
    Study.objects.exists()
    return HttpResponse("ok\n", content_type="text/plain")
