"""The buttons on a study's overview."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from navstudy.models import Study
from navstudy.services.studies import dry_run, lifecycle
from navstudy.services.trials import enrolment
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
            lifecycle.launch(study, user)
        case "prepare":
            lifecycle.prepare(study)
        case "dry-run":
            dry_run.start_dry_run(study, cleaned(DryRunForm(request.POST))["participants"])
        case "quota":
            lifecycle.change_quota(study, cleaned(QuotaForm(request.POST))["quota"], user)
        case "share" | "unshare":
            lifecycle.share(study, request.POST.get("username", ""), user, shared=action == "share")
        case "delete":
            lifecycle.delete_draft(study)
            return redirect("studies")
        case _:
            lifecycle.change_status(study, action, user)
    return redirect("study", study.slug)


@require_POST
@study_view
def preview(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    if not get_object_or_404(study.conditions, number=number).ready:
        lifecycle.prepare(study)
    return redirect("walk", enrolment.start_preview(study.conditions.get(number=number)).token)
