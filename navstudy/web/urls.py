from django.urls import include, path

from navstudy.web import health

urlpatterns = [
    path("healthz", health.healthz),
    path("", include("navstudy.web.participant.urls")),
    path("", include("navstudy.web.researcher.urls")),
]
