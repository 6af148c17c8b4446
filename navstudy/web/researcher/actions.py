"""The buttons on a study's overview."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from navcore.errors import InputError
from navstudy.models import Study
from navstudy.services.pay import recruiting
from navstudy.services.studies import dry_run, lifecycle
from navstudy.services.studies.identical import identical_conditions
from navstudy.web.researcher.access import cleaned, researcher, study_view
from navstudy.web.researcher.places import change_quota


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
            _launch(request, study)
        case "prepare":
            lifecycle.prepare(study)
        case "dry-run":
            dry_run.start_dry_run(study, cleaned(DryRunForm(request.POST))["participants"])
        case "quota":
            return change_quota(request, study, cleaned(QuotaForm(request.POST))["quota"])
        case "share" | "unshare":
            lifecycle.share(study, request.POST.get("username", ""), user, shared=action == "share")
        case "delete":
            lifecycle.delete_draft(study, user)
            return redirect("studies")
        case _:
            recruiting.change_status(study, action, user)
    return redirect("study", study.slug)


def _launch(request: HttpRequest, study: Study) -> None:
    """Whoever comes second, by a moment or from an old page, meets no error: the study is launched, as they wanted."""
    user = researcher(request)
    try:
        if (groups := identical_conditions(study)) and "identical" not in request.POST:
            raise InputError(f"Not launched: conditions {' and '.join(groups[0])} are identical.")
        lifecycle.start_launch(study, user)
    except InputError:
        if not Study.objects.filter(id=study.id, launched_at__isnull=False).exists():
            raise
        first = study.decisions.filter(action=lifecycle.LAUNCHED).last()
        if first and first.user != user:
            messages.success(request, f"{first.user or 'Someone'} has already launched this study.")
