"""The three steps that put a study on Prolific: project, listing, and publishing."""

import re

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from navcore.errors import InputError
from navstudy.models import Study
from navstudy.services.pay import connection, publishing
from navstudy.web.links import study_url
from navstudy.web.researcher.access import cleaned, researcher, study_view
from navstudy.web.researcher.listing_form import ListingForm
from navstudy.web.researcher.study_form import MARKED


class ConfirmationForm(forms.Form):
    total = forms.IntegerField(min_value=0)  # the cents that the page showed


def to_recruit(request: HttpRequest, study: Study, error: InputError) -> HttpResponse:
    messages.error(request, str(error))
    return redirect("recruit", study.slug)


@study_view
def project(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method == "POST":
        if not (chosen := re.fullmatch(r"([\w-]{1,64})/([\w-]{0,64})", request.POST.get("project", ""), re.ASCII)):
            raise InputError("Choose a project.")
        publishing.choose_project(study, chosen[1], chosen[2])
        return redirect("prolific-listing", study.slug)
    try:
        workspaces = publishing.projects(study)
    except InputError as error:
        return to_recruit(request, study, error)
    context = {"study": study, "workspaces": workspaces, "side": connection.side_of(study), "step": 1}
    return render(request, "researcher/pay/project.html", context | {"new_project": publishing.NEW_PROJECT})


@study_view
def listing(request: HttpRequest, study: Study) -> HttpResponse:
    side = connection.side_of(study)
    if not side.project:
        return redirect("prolific-project", study.slug)
    form = ListingForm(request.POST or None, study, side)
    if request.method == "POST":
        try:
            if not form.is_valid():
                raise InputError(MARKED)
            publishing.save_draft(study, form.listing(), study_url(request, study), researcher(request))
            return redirect("prolific-publish", study.slug)
        except InputError as error:
            messages.error(request, str(error))
    return render(request, "researcher/pay/listing.html", {"study": study, "form": form, "step": 2})


@study_view
def publish(request: HttpRequest, study: Study) -> HttpResponse:
    url = study_url(request, study)
    try:
        if request.method == "POST":
            total = cleaned(ConfirmationForm(request.POST))["total"]
            now = publishing.publish(study, total, url, researcher(request))
            messages.success(request, f"The study is {'' if now else 'already '}published on Prolific.")
            return redirect("recruit", study.slug)
        quote = publishing.quote(study, url)
    except InputError as error:
        return to_recruit(request, study, error)
    if quote.remote.status != "UNPUBLISHED":
        return redirect("recruit", study.slug)
    side = connection.side_of(study)
    context = {"study": study, "quote": quote, "side": side, "made_here": publishing.made_here(study, side), "step": 3}
    return render(request, "researcher/pay/publish.html", context)


@require_POST
@study_view
def delete_draft(request: HttpRequest, study: Study) -> HttpResponse:
    publishing.delete_draft(study, researcher(request))
    messages.success(request, "The draft on Prolific is deleted.")
    return redirect("recruit", study.slug)
