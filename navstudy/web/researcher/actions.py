"""The buttons on a study's overview."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from navstudy.models import Study
from navstudy.services import dry_run, enrolment, studies
from navstudy.web.researcher.access import cleaned, researcher, study_view


class DryRunForm(forms.Form):
    participants = forms.IntegerField(min_value=1, max_value=dry_run.MAX_PARTICIPANTS)


class QuotaForm(forms.Form):
    quota = forms.IntegerField(min_value=1, max_value=100_000)


@require_POST
@study_view
def act(request: HttpRequest, study: Study, action: str) -> HttpResponse:
    user = researcher(request)
    match action:
        case "launch":
            studies.launch(study, user)
        case "prepare":
            studies.prepare(study)
        case "dry-run":
            dry_run.start_dry_run(study, cleaned(DryRunForm(request.POST))["participants"])
        case "quota":
            studies.change_quota(study, cleaned(QuotaForm(request.POST))["quota"], user)
        case "share" | "unshare":
            studies.share(study, request.POST.get("username", ""), user, shared=action == "share")
        case "delete":
            studies.delete_draft(study)
            return redirect("studies")
        case _:
            studies.change_status(study, action, user)
    return redirect("study", study.slug)


@require_POST
@study_view
def preview(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    if not get_object_or_404(study.conditions, number=number).ready:
        studies.prepare(study)
    return redirect("walk", enrolment.start_preview(study.conditions.get(number=number)).token)
