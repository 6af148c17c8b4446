"""A study's connection to Prolific, and what Prolific last said of the study."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from urllib.parse import urlsplit

from django.db.models import Q
from django.utils import timezone

from navcore.errors import InputError
from navstudy.models import ProlificStudy, Study
from navstudy.recruitment.prolific_api import ProlificApi, RemoteStudy
from navstudy.services.pay.credentials import has_token, token_of

LONGEST_CHANGE = timedelta(minutes=3)  # longer than the calls of any one change can last


def is_connected(study: Study) -> bool:
    settings = study.config.recruitment
    return settings.platform == "prolific" and bool(settings.prolific_study_id) and has_token(study)


def account_for(study: Study) -> ProlificApi:
    """For the calls that need no study on Prolific."""
    if study.config.recruitment.platform != "prolific":
        raise InputError("This study does not recruit on Prolific.")
    return ProlificApi(token_of(study))


def api_for(study: Study, *, seconds: float | None = None) -> ProlificApi:
    settings = study.config.recruitment
    if settings.platform != "prolific" or not settings.prolific_study_id:
        raise InputError("Create the study on Prolific, or enter its address there, first.")
    return ProlificApi(token_of(study), settings.prolific_study_id, seconds=seconds)


def side_of(study: Study) -> ProlificStudy:
    """What was said of another study, before the link was changed, is forgotten."""
    side, _ = ProlificStudy.objects.get_or_create(study=study)
    linked = study.config.recruitment.prolific_study_id or ""
    if side.seen_id != linked:
        ProlificStudy.objects.filter(id=side.id, seen_id=side.seen_id).update(
            seen_id=linked, status="", places=0, reward=None, currency="", strays=[], checked_at=None, error=""
        )
        side.refresh_from_db()
    return side


def remember(study: Study, remote: RemoteStudy) -> None:
    ProlificStudy.objects.filter(study=study).update(
        seen_id=remote.id, status=remote.status, places=remote.total_available_places, reward=remote.reward
    )


def leads_here(study: Study, remote: RemoteStudy) -> bool:
    return urlsplit(remote.external_study_url).path.rstrip("/") == f"/s/{study.slug}"


def currency_of(study: Study) -> str:
    """Prolific pays in its workspace's currency, whatever our settings say."""
    return side_of(study).currency or study.config.recruitment.currency


def reward_of(study: Study) -> int | None:
    """In cents."""
    stated, ours = side_of(study).reward, study.config.recruitment.reward
    return stated if stated is not None or ours is None else round(100 * ours)


@contextmanager
def sole_change(study: Study) -> Iterator[Study]:
    """One request at a time changes the study on Prolific, and it gets the study as it now is.

    The turn is a time in the database, not a lock, so no transaction stays open during a call, and a crash frees it.
    """
    now = timezone.now()
    ProlificStudy.objects.get_or_create(study=study)
    row, until = ProlificStudy.objects.filter(study=study), now + LONGEST_CHANGE
    if not row.filter(Q(busy_until=None) | Q(busy_until__lt=now)).update(busy_until=until):
        raise InputError("An earlier request to Prolific is still under way, so this one was not sent. Reload shortly.")
    try:
        yield Study.objects.get(id=study.id)
    finally:
        row.filter(busy_until=until).update(busy_until=None)
