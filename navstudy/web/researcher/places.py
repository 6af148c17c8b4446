"""Changing how many people a study takes, and whether Prolific is sending them."""

from urllib.parse import urlencode

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from navcore.errors import InputError
from navstudy.models import Study
from navstudy.services.pay import connection, recruiting, submissions
from navstudy.services.studies import lifecycle
from navstudy.web.researcher.access import cleaned, researcher, study_view
from navstudy.web.researcher.listing import ConfirmationForm, to_recruit


class PlacesForm(forms.Form):
    places = forms.IntegerField(min_value=1, max_value=200_000)
    quota = forms.IntegerField(required=False, min_value=1, max_value=100_000)


def change_quota(request: HttpRequest, study: Study, quota: int) -> HttpResponse:
    """A quota that needs more places on Prolific costs money, so it goes by way of their confirmation."""
    if connection.is_connected(study):
        submissions.reconcile(study)
        side, places = connection.side_of(study), quota + recruiting.uncounted(study)
        if side.published and places > side.places:
            query = urlencode({"places": places, "quota": quota})
            return redirect(f"{reverse('prolific-places', args=[study.slug])}?{query}")
        if side.published and places < side.places and quota < (study.config.quota or side.places):
            raise InputError(f"Prolific's {side.places} places cannot be lowered. Close the study to stop recruiting.")
    lifecycle.change_quota(study, quota, researcher(request))
    return redirect("study", study.slug)


@study_view
def add_places(request: HttpRequest, study: Study) -> HttpResponse:
    try:
        asked = cleaned(PlacesForm(request.GET))
        places, quota = asked["places"], asked["quota"] or 0
        if request.method != "POST":
            offer = recruiting.quote_places(study, places, quota)
            return render(request, "researcher/pay/places.html", {"study": study, "offer": offer})
        total = cleaned(ConfirmationForm(request.POST))["total"]
        recruiting.add_places(study, places, total, researcher(request), quota)
    except InputError as error:
        return to_recruit(request, study, error)
    messages.success(request, f"The study has {places} places on Prolific.")
    return redirect("recruit", study.slug)


@require_POST
@study_view
def match_status(request: HttpRequest, study: Study) -> HttpResponse:
    recruiting.match_status(study, researcher(request))
    return redirect("recruit", study.slug)
