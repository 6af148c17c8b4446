"""The Recruit page: links, exits, the platform's settings, approvals and bonuses."""

from decimal import Decimal

from django import forms
from django.contrib import messages
from django.db import transaction
from django.db.models import Count, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from navcore.errors import InputError
from navstudy.models import Bonus, Job, Payment, Study
from navstudy.recruitment import platform_of
from navstudy.services import jobs
from navstudy.services.export import Selection
from navstudy.services.pay import bonuses, credentials, credit, submissions
from navstudy.services.studies import lifecycle
from navstudy.services.studies.study_file import parse_config
from navstudy.web.links import study_url
from navstudy.web.researcher.access import cleaned, researcher, study_view
from navstudy.web.researcher.study_form import CodesForm, RecruitmentForm, given


def amount(label: str) -> forms.DecimalField:
    return forms.DecimalField(label=label, min_value=0, max_value=100, decimal_places=2, initial=Decimal("0.00"))


class BonusForm(forms.Form):
    for_each_success = amount("For each goal reached")
    flat = amount("For everyone who completed")


@study_view
def recruit(request: HttpRequest, study: Study) -> HttpResponse:
    config, platform = study.config, platform_of(study)
    settings = RecruitmentForm(request.POST or None, initial=config.recruitment.model_dump(), prefix="recruitment")
    settings.fields["platform"].disabled = study.launched_at is not None
    codes = CodesForm(request.POST or None, initial=config.codes.model_dump(), prefix="codes")
    if settings.is_valid() and codes.is_valid():
        changes = {"recruitment": given(settings.cleaned_data), "codes": given(codes.cleaned_data)}
        try:
            changed = parse_config(study.stored_config | changes)
            with transaction.atomic():
                lifecycle.change_recruitment(study, changed.recruitment, changed.codes)
                if token := request.POST.get("token", "").strip():
                    credentials.store_token(study, token)
        except InputError as error:
            messages.error(request, str(error))
        else:
            messages.success(request, "The settings are saved.")
            return redirect("recruit", study.slug)
    prepared = study.payments.filter(status=Payment.Status.PREPARED)
    statuses = Selection(study).participants().exclude(platform_status="").values_list("platform_status")
    context = {
        "study": study,
        "platform": platform,
        "link": platform.link(study_url(request, study)),
        "forms": {"recruitment": settings, "codes": codes},
        "has_token": credentials.has_token(study),
        "statuses": statuses.annotate(Count("id")).order_by("platform_status"),
        "approvable": submissions.approvable(study),
        "bonus_form": BonusForm(),
        "prepared": prepared,
        "prepared_total": prepared.aggregate(cents=Sum("cents"))["cents"],
        "prepared_bonuses": Bonus.objects.filter(payment__in=prepared).aggregate(
            people=Count("id"), cents=Sum("cents")
        ),
        "payments": study.payments.exclude(status=Payment.Status.PREPARED)
        .annotate(people=Count("bonuses"))
        .order_by("id"),
        "uncredited": credit.uncredited(study).count(),
        "job": study.jobs.filter(kind=Job.Kind.GRANT_CREDIT).last(),
    }
    return render(request, "researcher/recruit.html", context)


@require_POST
@study_view
def act(request: HttpRequest, study: Study, action: str) -> HttpResponse:
    user, form = researcher(request), request.POST
    payments = study.payments.filter(id__in=[pk for pk in form.getlist("payment") if pk.isdecimal() and len(pk) < 19])
    match action:
        case "reconcile":
            if unfinished := submissions.reconcile(study):
                messages.error(
                    request, f"Awaiting review on Prolific, but not completed here: {', '.join(unfinished[:20])}"
                )
            messages.success(request, "The statuses are up to date.")
        case "approve":
            count = submissions.approve(study, set(form.getlist("participant")), user)
            messages.success(request, f"Asked Prolific to approve {count} submissions.")
        case "prepare":
            cents = {name: int(100 * value) for name, value in cleaned(BonusForm(form)).items()}
            bonuses.prepare(study, **cents, by_api=form.get("way") != "csv")
        case "cancel":
            bonuses.cancel(study)
        case "confirm":
            if not (total := bonuses.confirm(study, [payment.id for payment in payments], user)):
                raise InputError("Those bonuses are no longer awaiting confirmation, so nothing was sent.")
            messages.success(request, f"Confirmed bonuses of {total / 100:,.2f} {study.config.recruitment.currency}.")
        case "settle":
            bonuses.settle(get_object_or_404(payments[:1]), user, was_paid=form.get("outcome") != "unpaid")
        case "credit" if study.config.recruitment.platform == "sona":
            jobs.enqueue(Job.Kind.GRANT_CREDIT, study=study)
    return redirect("recruit", study.slug)


@study_view
def bonus_file(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    """Only for bonuses that were confirmed as a CSV, so none can be paid both ways."""
    payment = get_object_or_404(study.payments, id=pk, status=Payment.Status.EXPORTED)
    headers = {"Content-Disposition": content_disposition_header(True, f"{study.slug}-bonuses-{pk}.csv")}
    return HttpResponse(bonuses.csv_of(payment), content_type="text/csv", headers=headers)
