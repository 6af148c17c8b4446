from django.contrib.auth.views import LoginView, LogoutView
from django.urls import include, path, re_path

from navstudy.web.researcher import accounts, analysis, overview, planner

study_patterns = [
    path("", overview.overview, name="study"),
    path("preview/<int:number>/", overview.preview, name="preview"),
    path("prepare/", overview.prepare, name="prepare"),
    path("export.zip", overview.download, name="download"),
    path("analysis/", analysis.page, name="analysis"),
    re_path(r"^analysis\.(?P<extension>html|tex|json)$", analysis.download, name="analysis-file"),
]

urlpatterns = [
    path("", overview.study_list, name="studies"),
    path("sign-in/", LoginView.as_view(template_name="researcher/sign_in.html"), name="sign-in"),
    path("sign-in/<slug:token>/", accounts.sign_in_by_link),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("password/", accounts.password, name="password"),
    path("planner/", planner.page, name="planner"),
    path("studies/<slug:slug>/", include(study_patterns)),
]
