"""The Recruit page: the link, the platform's settings, and how pay stands."""

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from navcore.errors import InputError
from navstudy.models import Job, Study
from navstudy.recruitment import platform_of
from navstudy.services import jobs
from navstudy.services.pay import connection, credentials, credit, publishing
from navstudy.services.studies import lifecycle
from navstudy.services.studies.setting_errors import SettingsError
from navstudy.services.studies.study_file import parse_config
from navstudy.web.links import study_url
from navstudy.web.researcher import pay
from navstudy.web.researcher.access import study_view
from navstudy.web.researcher.study_form import MARKED, PLATFORM_NAMES, CodesForm, RecruitmentForm, given, mark_faults

TOKEN_KEPT_SECONDS = 3600


class SettingsForms:
    def __init__(self, request: HttpRequest, study: Study) -> None:
        config, data = study.config, request.POST or None
        self.study = study
        self.recruitment = RecruitmentForm(data, initial=config.recruitment.model_dump(), prefix="recruitment")
        self.recruitment.offer(PLATFORM_NAMES)
        self.codes = CodesForm(data, initial=config.codes.model_dump(), prefix="codes")
        # A token is never written into a page. One that came with a fault in another field goes back sealed.
        kept = credentials.unseal(request.POST.get("kept_token", ""), within_seconds=TOKEN_KEPT_SECONDS)
        self._token = request.POST.get("token", "").strip() or kept
        self.kept_token = self.token_error = ""
        fixed = ["platform"] if study.launched_at else []
        side = connection.side_of(study) if connection.is_connected(study) else None
        self.listed = side is not None and publishing.made_here(study, side)
        self.published = self.listed and side is not None and side.published
        if self.listed:
            fixed += ["platform", "prolific_study_id", "reward", "currency"]
        if self.published:
            fixed += ["id_parameter", "submission_parameter", "signed_entry"]
        for name in fixed:
            self.recruitment.fields[name].disabled = True
        for field in self.codes.fields.values():
            field.disabled = self.published

    def save(self) -> None:
        try:
            self.kept_token = self._token and credentials.seal(self._token)
        except InputError as error:
            self.token_error = str(error)
        if not (self.recruitment.is_valid() & self.codes.is_valid()) or self.token_error:
            raise InputError(MARKED)
        # People may have been given a code already, so one that is left empty stays as it is.
        codes = self.study.config.codes.model_dump() | given(self.codes.cleaned_data)
        changes = {"recruitment": given(self.recruitment.cleaned_data), "codes": codes}
        try:
            changed = parse_config(self.study.stored_config | changes)
            with transaction.atomic():
                lifecycle.change_recruitment(self.study, changed.recruitment, changed.codes)
                if self._token:
                    credentials.store_token(self.study, self._token)
        except SettingsError as error:
            if not mark_faults(error, {"recruitment": self.recruitment, "codes": self.codes}):
                raise InputError(MARKED) from None
            raise


@study_view
def recruit(request: HttpRequest, study: Study) -> HttpResponse:
    forms, platform = SettingsForms(request, study), platform_of(study)
    if request.method == "POST":
        try:
            forms.save()
        except InputError as error:
            messages.error(request, f"The settings are not saved. {error}")
        else:
            kept = " A code cannot be emptied, so it stays as it was." * (not all(forms.codes.cleaned_data.values()))
            messages.success(request, f"The settings are saved.{kept}")
            return redirect("recruit", study.slug)
    context = {
        "study": study,
        "platform": platform,
        "link": platform.link(study_url(request, study)),
        "forms": forms,
        "has_token": credentials.has_token(study),
    }
    if platform.settings.platform == "prolific":
        context |= pay.prolific_context(request, study)
    elif platform.settings.platform == "sona":
        job = study.jobs.filter(kind=Job.Kind.GRANT_CREDIT).last()
        context |= {"uncredited": credit.uncredited(study).count(), "job": job}
    return render(request, "researcher/recruit.html", context)


@require_POST
@study_view
def grant_credit(request: HttpRequest, study: Study) -> HttpResponse:
    if study.config.recruitment.platform == "sona":
        jobs.enqueue(Job.Kind.GRANT_CREDIT, study=study)
    return redirect("recruit", study.slug)
