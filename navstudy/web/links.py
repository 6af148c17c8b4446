from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse

from navstudy.models import Study


def study_url(request: HttpRequest, study: Study) -> str:
    path = reverse("join", args=[study.slug])
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)
