import contextlib
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from navcore.errors import InputError
from navstudy.models import Participant, Payment
from navstudy.recruitment import prolific_api
from navstudy.services.pay import bonuses, credentials
from navstudy.services.trials import exclusions
from tests.support.factories import complete, join, make_researcher, make_study
from tests.support.platforms import STUDY_ID, TOKEN


@pytest.fixture
def study(db, platforms):
    """Person 0 reached both goals, person 1 neither, and person 2 has not finished."""
    recruitment = {"platform": "prolific", "prolific_study_id": STUDY_ID}
    study = make_study(owner=make_researcher(), recruitment=recruitment, routes_per_participant=2)
    credentials.store_token(study, TOKEN)
    for n in range(3):
        person = join(study, f"pid{n}", f"session{n}")
        platforms.submit(n, "AWAITING REVIEW")
        if n < 2:
            complete(person, succeed=n == 0)
    return study


def prepare(study, flat=0, by_api=True):
    bonuses.prepare(study, flat, 15, by_api=by_api)
    return list(study.payments.filter(status=Payment.Status.PREPARED).values_list("id", flat=True))


def test_nothing_is_paid_until_the_total_is_confirmed_and_exclusion_does_not_withhold_pay(study, platforms, client_for):
    exclusions.exclude(study.participants.first(), "Too fast", study.owner)
    ids = prepare(study)
    assert "Pay 0.40 USD" in client_for(study.owner).get(f"/studies/{study.slug}/recruit/").text
    assert platforms.paid == []
    assert bonuses.confirm(study, ids, study.owner) == 40
    assert platforms.paid == [("session0", 30)]


def test_confirming_a_total_that_has_since_been_replaced_pays_nothing(study, platforms):
    seen = prepare(study)
    prepare(study, flat=900)
    assert (bonuses.confirm(study, seen, study.owner), platforms.paid) == (0, [])


def test_eight_clicks_at_once_pay_once(study, platforms):
    ids = prepare(study)

    def click(_):
        with contextlib.closing(connection):
            return bonuses.confirm(study, ids, study.owner)

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(click, range(8))) == 40
    assert platforms.paid == [("session0", 30)]


class Crash(BaseException):
    pass


@pytest.mark.parametrize("fault", ["hang-up", "server error", "time-out", "crash"])
def test_a_payment_of_unknown_outcome_is_never_sent_or_prepared_again(study, platforms, monkeypatch, fault):
    ids, real_pay = prepare(study), prolific_api.ProlificApi.pay

    def pay_and_die(api, payment_id):
        real_pay(api, payment_id)
        raise Crash

    with monkeypatch.context() as patch, pytest.raises((InputError, Crash)):
        if fault == "crash":
            patch.setattr(prolific_api.ProlificApi, "pay", pay_and_die)
        elif fault == "time-out":
            patch.setattr(prolific_api, "TIMEOUT_SECONDS", 0.3)
            platforms.on_pay = lambda: time.sleep(1)
        else:
            platforms.on_pay = lambda: 502 if fault == "server error" else None
        bonuses.confirm(study, ids, study.owner)
    assert bonuses.confirm(study, ids, study.owner) == 0
    with pytest.raises(InputError, match="Nobody is due"):
        prepare(study)
    with pytest.raises(InputError, match="still be under way"):
        bonuses.settle(study.payments.get(), study.owner, was_paid=False)
    study.payments.update(changed_at=timezone.now() - timedelta(minutes=3))
    bonuses.settle(study.payments.get(), study.owner, was_paid=True)
    time.sleep(1 if fault == "time-out" else 0)
    assert (study.payments.get().status, platforms.paid) == (Payment.Status.PAID, [("session0", 30)])


def test_a_refused_payment_can_be_prepared_again(study, platforms):
    platforms.on_pay = lambda: 400
    with pytest.raises(InputError, match="were not paid"):
        bonuses.confirm(study, prepare(study), study.owner)
    platforms.on_pay = lambda: 202
    bonuses.confirm(study, prepare(study), study.owner)
    assert platforms.paid == [("session0", 30)]


def test_a_csv_exists_only_once_confirmed_and_its_people_cannot_be_paid_by_api_too(study, client_for):
    (pk,) = prepare(study, flat=105, by_api=False)
    client, url = client_for(study.owner), f"/studies/{study.slug}/recruit/bonuses-{pk}.csv"
    assert client.get(url).status_code == 404
    bonuses.confirm(study, [pk], study.owner)
    assert client.get(url).text == "session0,1.35\nsession1,1.05\n"
    with pytest.raises(InputError, match="Nobody is due"):
        prepare(study, flat=105)


def test_many_bonuses_go_in_lots_that_prolific_accepts(study, platforms, monkeypatch):
    monkeypatch.setattr("tests.support.platforms.PAGE_SIZE", 100)
    for n in range(3, 260):
        platforms.submit(n, "APPROVED")
    Participant.objects.bulk_create(
        Participant(study=study, external_id=f"pid{n}", submission_id=f"session{n}", status="completed")
        for n in range(3, 260)
    )
    bonuses.confirm(study, prepare(study, flat=10), study.owner)
    assert len(platforms.paid) == len(dict(platforms.paid)) == 259
