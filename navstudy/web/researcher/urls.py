from django.contrib.auth.views import LogoutView
from django.urls import URLPattern, URLResolver, include, path, re_path

from navstudy.web.participant import panoramas
from navstudy.web.researcher import (
    accounts,
    actions,
    analysis,
    catalogue,
    design,
    exports,
    jobs,
    marks,
    metrics,
    monitor,
    overview,
    participants,
    plan,
    planner,
    preview,
    replay,
    speakers,
    writings,
)

participant_patterns = [
    path("", participants.participant, name="participant"),
    re_path(r"^(?P<action>exclude|reinstate|erase)/\Z", participants.decide, name="decide"),
    re_path(r"^trials/(?P<number>-?[0-9]{1,4})/\Z", replay.replay, name="replay"),
]

study_patterns: list[URLPattern | URLResolver] = [
    path("", overview.overview, name="study"),
    re_path(
        r"^(?P<action>launch|pause|resume|close|delete|prepare|dry-run|quota|share|unshare)/\Z", actions.act, name="act"
    ),
    path("preview/<int:number>/", preview.begin, name="preview"),
    path("preview/<int:number>/consent/", preview.consent, name="preview-consent"),
    re_path(r"^preview/(?P<number>[0-9]{1,4})/consent/(?P<exit>declined|incompatible)/\Z", preview.leave),
    path("design/", design.edit, name="design"),
    path("plan/", plan.page, name="plan"),
    path("preregistration.md", plan.download, name="preregistration"),
    path("clone/", design.clone, name="clone"),
    path("study.toml", design.study_file, name="study-file"),
    path("recruit/", include("navstudy.web.researcher.recruit_urls")),
    path("speakers/", speakers.speakers, name="speakers"),
    path("instructions/", writings.writings, name="writings"),
    path("gold/", marks.marks, name="marks"),
    path("metrics/", metrics.metrics, name="metrics"),
    path("metrics/run/", metrics.run_listener, name="run-listener"),
    path("metrics/instructions.csv", metrics.instruction_file, name="metric-instructions"),
    path("monitor/", monitor.monitor, name="monitor"),
    path("participants/", participants.participant_list, name="participants"),
    path("participants/<slug:pseudonym>/", include(participant_patterns)),
    path("export.zip", exports.start, name="download"),
    path("export/", exports.page, name="export"),
    path("export/<int:job_id>/", exports.page, name="export"),
    path("export/<int:job_id>/export.zip", exports.archive, name="export-archive"),
    path("analysis/", analysis.page, name="analysis"),
    re_path(r"^analysis\.(?P<extension>html|tex|json)$", analysis.download, name="analysis-file"),
    re_path(
        r"^analysis/(?P<figure>means|contrasts|routes|flow)\.(?P<extension>svg|tex)$",
        analysis.figure,
        name="analysis-figure",
    ),
]

urlpatterns = [
    path("", overview.study_list, name="studies"),
    path("sign-in/", accounts.sign_in, name="sign-in"),
    path("sign-in/<slug:token>/", accounts.sign_in_by_link),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("password/", accounts.password, name="password"),
    path("accounts/", accounts.account_list, name="accounts"),
    re_path(
        rf"^accounts/(?P<account>[0-9]{{1,9}})/(?P<action>reset|{'|'.join(accounts.CHANGES)})/\Z",
        accounts.change_account,
        name="account",
    ),
    path("jobs/<int:job_id>/cancel/", jobs.cancel, name="cancel-job"),
    path("planner/", planner.page, name="planner"),
    path("new/", design.choose, name="new-study"),
    re_path(rf"^new/(?P<template>{'|'.join(design.TEMPLATES)})/\Z", design.from_template, name="from-template"),
    path("scenes/", include("navstudy.web.researcher.scene_urls")),
    path("models/", catalogue.model_list, name="models"),
    path("models/<int:pk>/", catalogue.model, name="model"),
    path("tasks/", include("navstudy.web.researcher.task_urls")),
    re_path(rf"^{panoramas.IMAGE_PATH}", panoramas.image),
    path("studies/<slug:slug>/", include(study_patterns)),
]
