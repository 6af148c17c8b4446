"""The Recruit page's part about Prolific's submissions: statuses, approvals and bonuses."""

from contextlib import suppress
from decimal import Decimal
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Count, QuerySet, Sum
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from navcore.errors import InputError
from navstudy.kinds import kind_of
from navstudy.models import Participant, Payment, Study
from navstudy.models.participants import RETURNED
from navstudy.services.pay import approvals, bonuses, connection, ledger, publishing, recruiting, submissions
from navstudy.services.trials.tally import tally_of
from navstudy.web.researcher.access import cleaned, researcher, study_view

DECISIONS = {
    "approve": (ledger.Action.APPROVAL_SENT, "Asked Prolific to approve the submission."),
    "return": (ledger.Action.RETURN_REQUESTED, "Prolific will ask them to return the submission."),
    "reject": (ledger.Action.REJECTED, "The submission is rejected."),
}
LOOK_SECONDS = 3  # for bonuses that have just been sent; the worker goes on looking


def amount(label: str) -> forms.DecimalField:
    return forms.DecimalField(label=label, min_value=0, max_value=100, decimal_places=2, initial=Decimal("0.00"))


class BonusForm(forms.Form):
    for_each_success = amount("For each success")
    flat = amount("For everyone who completed")

    def __init__(self, study: Study, data: QueryDict | None = None) -> None:
        super().__init__(data)
        if success := kind_of(study.config).success:
            self.fields["for_each_success"].label = f"For each {success}"
        else:
            del self.fields["for_each_success"]


def prolific_context(request: HttpRequest, study: Study) -> dict[str, Any]:
    """From the database alone, so the page opens whatever state Prolific is in."""
    side, choices = connection.side_of(study), request.session.get(f"ticks {study.id}", {})

    def ticked(people: QuerySet[Participant]) -> list[tuple[Participant, bool]]:
        return [(person, choices.get(person.pseudonym, person.platform_status != RETURNED)) for person in people]

    prepared = list(study.payments.filter(status=Payment.Status.PREPARED))
    statuses = study.participants.exclude(platform_status="").values_list("platform_status")
    payments = study.payments.exclude(status=Payment.Status.PREPARED).annotate(people=Count("bonuses"))
    ended = side.status in recruiting.ENDED
    return {
        "side": side,
        "connected": connection.is_connected(study),
        "made_here": publishing.made_here(study, side),
        "disagrees": recruiting.disagrees(study, side),
        "unfilled": ended and study.status == Study.Status.OPEN and tally_of(study).open_places,
        "enough_places": max(side.places + 1, (study.config.quota or 0) + recruiting.uncounted(study)),
        "currency": connection.currency_of(study),
        "reward": connection.reward_of(study),
        "statuses": statuses.annotate(Count("id")).order_by("platform_status"),
        "unrewarded": ticked(approvals.unrewarded(study)),
        "approvable": ticked(approvals.approvable(study)),
        "doubtful": approvals.doubtful(study),
        "bonus_form": BonusForm(study),
        "prepared": prepared,
        "prepared_total": sum(payment.cents for payment in prepared),
        "prepared_bonuses": study.bonuses.filter(payment__in=prepared).aggregate(
            people=Count("id"), cents=Sum("cents")
        ),
        "payments": payments.order_by("id"),
        "totals": ledger.totals(study),
    }


@require_POST
@study_view
def act(request: HttpRequest, study: Study, action: str) -> HttpResponse:
    user, form = researcher(request), request.POST
    payments = study.payments.filter(id__in=[pk for pk in form.getlist("payment") if pk.isdecimal() and len(pk) < 19])
    match action:
        case "reconcile":
            try:
                submissions.reconcile(study)
            except InputError as error:
                raise InputError(f"{error} Nothing was changed.") from None
            _look_for_bonuses(study)
            messages.success(request, "The statuses are up to date.")
        case "approve":
            count = approvals.approve(study, _keep_ticks(request, study), user)
            messages.success(request, f"Asked Prolific to approve {count} submission{'s' * (count != 1)}.")
        case "reward":
            bonuses.prepare_rewards(study, _keep_ticks(request, study))
        case "decide" if form.get("decision") in DECISIONS:
            decision, message = DECISIONS[form["decision"]]
            approvals.decide(study, form.get("submission", ""), decision, user)
            messages.success(request, message)
        case "prepare":
            cents = {name: int(100 * value) for name, value in cleaned(BonusForm(study, form)).items()}
            bonuses.prepare(study, cents["flat"], cents.get("for_each_success", 0), by_api=form.get("way") != "csv")
        case "cancel":
            submissions.discard_prepared(study)
        case "confirm":
            if bonuses.confirm(study, [payment.id for payment in payments], user):
                _look_for_bonuses(study)
            messages.success(request, _outcome(list(payments.exclude(status=Payment.Status.PREPARED))))
        case "settle":
            bonuses.settle(get_object_or_404(payments[:1]), user, was_paid=form.get("outcome") != "unpaid")
    return redirect("recruit", study.slug)


def _keep_ticks(request: HttpRequest, study: Study) -> set[str]:
    """Whom the researcher has unticked stays unticked, whatever becomes of this request."""
    ticked, key = set(request.POST.getlist("participant")), f"ticks {study.id}"
    offered = request.POST.get("offered", "").split() or approvals.approvable(study).values_list("pseudonym", flat=True)
    request.session[key] = request.session.get(key, {}) | {name: name in ticked for name in offered}
    return ticked


def _look_for_bonuses(study: Study) -> None:
    with suppress(InputError):
        bonuses.verify(study, seconds=LOOK_SECONDS)


def _outcome(payments: list[Payment]) -> str:
    """Told from the payments' state, so that a second click hears the same truth as the first."""
    if not payments:
        raise InputError(
            "That total no longer stands, so nothing was sent: it was replaced, refused, or someone's status changed. "
            "Prepare the bonuses again."
        )
    total = f"bonuses of {sum(payment.cents for payment in payments) / 100:,.2f} {payments[0].currency}"
    if any(payment.status in Payment.UNSETTLED and not payment.being_paid for payment in payments):
        raise InputError(f"The {total} were sent before, with no answer. They are not sent again.")
    if any(payment.being_paid for payment in payments):
        return f"Being paid: {total}. Prolific takes a few minutes."
    return f"{payments[0].label}: {total}."


@study_view
def bonus_file(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    """Only for bonuses that were confirmed as a CSV, so none can be paid both ways."""
    payment = get_object_or_404(study.payments, id=pk, status=Payment.Status.EXPORTED)
    headers = {"Content-Disposition": content_disposition_header(True, f"{study.slug}-bonuses-{pk}.csv")}
    return HttpResponse(bonuses.csv_of(payment), content_type="text/csv", headers=headers)
