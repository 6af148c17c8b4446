"""Listing a study on Prolific: choosing a project, making the draft, and publishing it."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from navcore.errors import InputError
from navstudy.models import Decision, ProlificStudy, Study
from navstudy.recruitment import prolific_draft
from navstudy.recruitment.prolific_api import Cost, NotDone, NotFound, ProlificError, RemoteStudy, Titled, Unanswered
from navstudy.recruitment.prolific_draft import Listing, draft_fields
from navstudy.services.pay import connection, recruiting, submissions
from navstudy.services.studies import lifecycle

NEW_PROJECT = "navstudy"
CREATION_WAIT = timedelta(minutes=2)  # for a draft that was asked for without an answer to show on Prolific
MINIMUM_HOURLY_PAY = {"GBP": 6, "USD": 8}  # Prolific's, for when a workspace has not been asked
THIS_MACHINE = ("127.0.0.1", "localhost", "::1")


@dataclass(frozen=True)
class Quote:
    """What publishing would do. A study that was made by hand has no known workspace, and so no balance."""

    remote: RemoteStudy
    cost: Cost
    currency: str
    balance: int | None
    eligible: int | None
    problems: list[str]

    @property
    def hourly(self) -> int:
        return round(self.remote.reward * 60 / max(self.remote.estimated_completion_time, 1))


def projects(study: Study) -> list[tuple[Titled, list[Titled]]]:
    """Each workspace, with its projects."""
    api = connection.account_for(study)
    return [(workspace, api.projects(workspace.id)) for workspace in api.workspaces()]


def choose_project(study: Study, workspace: str, project: str | None) -> None:
    """Without a project, one of our own is used, and made if need be."""
    with connection.sole_change(study) as study:
        if study.config.recruitment.prolific_study_id:
            raise InputError("The study is already on Prolific. Delete its draft to use another project.")
        api = connection.account_for(study)
        currency = api.balance(workspace).currency_code
        if currency not in MINIMUM_HOURLY_PAY:
            raise InputError(f"That workspace pays in {currency}; navstudy knows only USD and GBP.")
        offered = {found.filter_id: found.choices or {} for found in api.filters(workspace)}
        fair = api.fair_pay(workspace, currency)
        options = {
            "currency": currency,
            "minimum": fair.min_reward_per_hour if fair else 100 * MINIMUM_HOURLY_PAY[currency],
            "recommended": fair and fair.recommended_reward_per_hour,
            "countries": _choices(offered.get(prolific_draft.COUNTRY, {})),
            "languages": _choices(offered.get(prolific_draft.LANGUAGE, {})),
            "approval_rate": prolific_draft.APPROVAL_RATE in offered,
            "earlier_studies": [[other.id, other.name] for other in api.studies() if other.status != "UNPUBLISHED"],
        }
        if not project:
            own = [found for found in api.projects(workspace) if found.title == NEW_PROJECT]
            project = (own[0] if own else api.create_project(workspace, NEW_PROJECT)).id
        ProlificStudy.objects.filter(study=study).update(workspace=workspace, project=project, options=options)


def _choices(labels: dict[str, Any]) -> list[list[str]]:
    return sorted(([key, str(label)] for key, label in labels.items()), key=lambda choice: choice[1])


def made_here(study: Study, side: ProlificStudy) -> bool:
    return bool(side.made_id) and side.made_id == study.config.recruitment.prolific_study_id


def save_draft(study: Study, listing: Listing, study_url: str, user: User) -> None:
    """Create the draft on Prolific, or bring it up to date. Spends nothing."""
    with connection.sole_change(study) as study:
        side, row = connection.side_of(study), ProlificStudy.objects.filter(study=study)
        linked = study.config.recruitment.prolific_study_id
        if not side.project or (linked and not made_here(study, side)):
            raise InputError("A study that was made by hand is edited on Prolific.")
        api, fields = connection.account_for(study), draft_fields(listing, study.config, study_url)
        if not side.published:
            row.update(listing=listing.model_dump())  # so that nothing typed is lost if Prolific fails
        api.study_id = linked or _earlier_draft(study, side)
        if not api.study_id:
            row.update(asked_at=timezone.now(), asked_project=side.project)
            try:
                name = f"{study.slug} (navstudy {side.marker})"
                remote = api.create_study(fields | {"project": side.project, "internal_name": name})
            except NotDone:
                row.update(asked_at=None)
                raise
            except Unanswered as error:
                raise InputError(f"{error} It may have made the draft. Save again: no second one is made.") from None
        elif (remote := api.study()).status == "UNPUBLISHED":
            remote = api.change_study(fields)
        elif linked:
            connection.remember(study, remote)
            raise InputError("The study has been published, so its listing can no longer change.")
        with transaction.atomic():
            recruitment = {"prolific_study_id": remote.id, "reward": remote.reward / 100}
            _store(study, listing.time_limit(study.config), currency=side.options["currency"], **recruitment)
            connection.remember(study, remote)
            row.update(made_id=remote.id, asked_at=None, currency=side.options["currency"], error="")
            if not linked:
                Decision.objects.create(study=study, user=user, action="Made the draft on Prolific")


def _earlier_draft(study: Study, side: ProlificStudy) -> str:
    """Prolific has no way to create a study only once, so we look for the one that an earlier request may have made."""
    if side.asked_project:
        for found in connection.account_for(study).studies(side.asked_project):
            if side.marker in (found.internal_name or ""):
                return found.id
    if side.asked_at and side.asked_at > timezone.now() - CREATION_WAIT:
        raise InputError("Prolific may still be making the draft. Save again in two minutes; your listing is kept.")
    return ""


def delete_draft(study: Study, user: User) -> None:
    with connection.sole_change(study) as study:
        if not made_here(study, connection.side_of(study)):
            raise InputError("There is no draft on Prolific that was made here.")
        api = connection.api_for(study)
        with suppress(NotFound):  # an earlier request deleted it
            if api.study().status != "UNPUBLISHED":
                raise InputError("The study has been published, so it can only be closed.")
            api.delete_draft()
        _store(study, study.config.time_limit_minutes, prolific_study_id=None)
        Decision.objects.create(study=study, user=user, action="Deleted the draft on Prolific")


@transaction.atomic
def _store(study: Study, time_limit: float, **recruitment: Any) -> None:
    study = lifecycle.locked(study)
    lifecycle.update_config(
        study, time_limit_minutes=time_limit, recruitment=study.stored_config["recruitment"] | recruitment
    )


def quote(study: Study, study_url: str) -> Quote:
    api, side = connection.api_for(study), connection.side_of(study)
    remote, balance, eligible = api.study(), None, None
    connection.remember(study, remote)
    cost = api.cost()
    if made_here(study, side):
        balance = api.balance(side.workspace).available_balance
        with suppress(ProlificError):  # good to know, and no reason to hold up publishing
            eligible = api.eligible(side.workspace, Listing.model_validate(side.listing).filters())
    problems = []
    if study.status != Study.Status.OPEN:
        problems.append("The study must be launched and open here first.")
    if unreachable(study_url, settings.PROLIFIC_API_URL):
        problems.append("Participants cannot reach this machine's address. Set NAVSTUDY_URL to the public one.")
    if balance is not None and balance < cost.total:
        problems.append("The workspace's balance is too low. Funds can be added only on Prolific.")
    return Quote(remote, cost, cost.rewards.currency or connection.currency_of(study), balance, eligible, problems)


def unreachable(study_url: str, prolific_url: str) -> bool:
    """Only a mock of Prolific on this machine sends people who can open this machine's own address."""
    return urlsplit(study_url).hostname in THIS_MACHINE and urlsplit(prolific_url).hostname not in THIS_MACHINE


def publish(study: Study, confirmed_total: int, study_url: str, user: User) -> bool:
    """Spends money, so only at the total that the researcher saw. False if the study was published before."""
    with connection.sole_change(study) as study:
        api, side = connection.api_for(study), connection.side_of(study)
        try:
            if (remote := api.study()).status != "UNPUBLISHED":
                connection.remember(study, remote)
                return False
            if made_here(study, side):  # the design or the codes may have changed since the draft was made
                listing = Listing.model_validate(side.listing)
                fields = draft_fields(listing, study.config, study_url)
                api.change_study({name: fields[name] for name in prolific_draft.FROM_THE_DESIGN})
                _store(study, listing.time_limit(study.config))
            else:
                submissions.reconcile(study)  # which refuses a study whose link leads elsewhere
            offer = quote(study, study_url)
        except ProlificError as error:
            raise InputError(f"{error} Nothing was published.") from None
        if offer.problems:
            raise InputError(f"{offer.problems[0]} Nothing was published.")
        total = f"{offer.cost.total / 100:,.2f} {offer.currency}"
        if offer.cost.total != confirmed_total:
            raise InputError(f"The total has changed to {total}, so nothing was published. Confirm it again.")
        recruiting.raise_quota(study, offer.remote.total_available_places, user)
        try:
            connection.remember(study, api.transition("PUBLISH"))
        except NotDone as error:
            raise InputError(f"{error} Nothing was published.") from None
        except Unanswered as error:
            Decision.objects.create(study=study, user=user, action=f"Asked Prolific to publish for {total}: no answer")
            raise InputError(f"{error} It may have published. Trying again is safe: we look first.") from None
        Decision.objects.create(study=study, user=user, action=f"Published on Prolific for {total}")
        return True
