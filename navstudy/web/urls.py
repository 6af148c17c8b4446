from django.contrib import admin
from django.urls import include, path

from navstudy.web import health
from navstudy.web.researcher import accounts

admin.autodiscover()
admin.site.site_header = admin.site.site_title = "navstudy accounts"

urlpatterns = [
    path("healthz", health.healthz),
    path("admin/login/", accounts.sign_in),  # in place of the admin's own, which has no rate limit
    path("admin/", admin.site.urls),
    path("", include("navstudy.web.participant.urls")),
    path("", include("navstudy.web.researcher.urls")),
]
