import contextlib
import csv
import io
import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import pytest
from django.conf import settings
from django.db import connection
from django.utils import timezone

from navcore.errors import InputError
from navstudy.models import Participant, Payment
from navstudy.recruitment import prolific_api
from navstudy.services.pay import bonuses
from navstudy.services.studies import lifecycle, written
from navstudy.services.trials import exclusions
from tests.support.commands import database_bytes, run
from tests.support.exports import exported as files_of
from tests.support.factories import ROUTES, current_trial, join, play, unique
from tests.support.kinds import WRITTEN, edit, hand_in

PAY = "bulk-bonus-payments/{id}/pay/"


@pytest.fixture
def desk(desk_for):
    """Person 0 reached both goals, person 1 neither, and person 2 has not finished."""
    desk = desk_for(routes_per_participant=2)
    desk.finish(0), desk.finish(1, succeed=False), desk.arrive(2, "AWAITING REVIEW")
    return desk


@pytest.fixture
def study(desk):
    return desk.study


def prepare(study, flat=0, by_api=True):
    bonuses.prepare(study, flat, 15, by_api=by_api)
    return list(study.payments.filter(status=Payment.Status.PREPARED).values_list("id", flat=True))


def let_time_pass(study):
    study.payments.update(changed_at=timezone.now() - timedelta(minutes=16))


def test_nothing_is_paid_until_the_total_is_confirmed_and_exclusion_does_not_withhold_pay(desk, study, prolific):
    exclusions.exclude(study.participants.first(), "Too fast", study.owner)
    ids = prepare(study)
    assert "Pay 0.40 USD" in desk.get()
    assert prolific.paid == []
    assert "Paid: bonuses of 0.40 USD" in desk.post("confirm/", payment=ids)
    assert prolific.paid == [("session0", 30)]
    assert desk.ledger() == [("bonus_sent", 30, "USD"), ("bonus_paid", 30, "USD")]


def test_confirming_a_total_that_has_since_been_replaced_pays_nothing(study, prolific):
    seen = prepare(study)
    prepare(study, flat=900)
    assert (bonuses.confirm(study, seen, study.owner), prolific.paid) == (0, [])


def test_eight_clicks_at_once_pay_once(study, prolific):
    ids = prepare(study)

    def click(_):
        with contextlib.closing(connection):
            return bonuses.confirm(study, ids, study.owner)

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(click, range(8))) == 40
    assert prolific.paid == [("session0", 30)]


def test_a_second_click_while_prolific_is_slow_is_told_that_it_is_being_paid(desk, study, prolific, platforms):
    ids, called, answer = prepare(study), threading.Event(), threading.Event()
    prolific.delayed = []

    def slow(method, route):
        if route == PAY:
            called.set()
            answer.wait(20)

    def first_click():
        with contextlib.closing(connection):
            bonuses.confirm(study, ids, study.owner)

    platforms.fault = slow
    with ThreadPoolExecutor(1) as pool:
        pool.submit(first_click)
        called.wait(20)
        assert "Being paid: bonuses of 0.40 USD" in desk.post("confirm/", payment=ids)
        answer.set()
    assert "Being paid" in desk.post("reconcile/")  # accepted, and not yet among the submission's payments
    prolific.catch_up()
    assert "Being paid" not in desk.post("reconcile/")
    assert (study.payments.get().status, prolific.paid) == ("paid", [("session0", 30)])


class Crash(BaseException):
    pass


@pytest.mark.parametrize("fault", ["hang up", "fail", "hang", "crash"])
def test_a_payment_of_unknown_outcome_is_never_sent_again_or_marked_unpaid_once_prolific_shows_it(
    study, prolific, platforms, monkeypatch, impatient, fault
):
    ids, real_pay = prepare(study), prolific_api.ProlificApi.pay
    impatient(lambda method, route: fault == "hang" and route == PAY)

    def pay_and_die(api, payment_id):
        real_pay(api, payment_id)
        raise Crash

    with monkeypatch.context() as patch, pytest.raises((InputError, Crash)):
        if fault == "crash":
            patch.setattr(prolific_api.ProlificApi, "pay", pay_and_die)
        else:
            platforms.fail(PAY, fault)
        bonuses.confirm(study, ids, study.owner)
    assert bonuses.confirm(study, ids, study.owner) == 0
    with pytest.raises(InputError, match="Nobody is due"):
        prepare(study)
    with pytest.raises(InputError, match="still be under way"):
        bonuses.settle(study.payments.get(), study.owner, was_paid=False)
    let_time_pass(study)
    platforms.fail("submissions/{id}/", "html")
    with pytest.raises(InputError, match="no bonus can be marked as unpaid"):
        bonuses.settle(study.payments.get(), study.owner, was_paid=False)
    platforms.mend()
    with pytest.raises(InputError, match="shows that those bonuses were paid"):
        bonuses.settle(study.payments.get(), study.owner, was_paid=False)
    assert (study.payments.get().status, prolific.paid) == (Payment.Status.PAID, [("session0", 30)])


def test_only_the_bonuses_that_prolific_does_not_show_are_paid_again(desk, study, prolific, platforms):
    platforms.fail(PAY, "drop")
    ids = desk.prepare()
    assert "2 bonuses may have been paid" in desk.post("confirm/", payment=ids)
    platforms.mend()
    prolific.paid.append(("session0", 30))
    let_time_pass(study)
    desk.post("settle/", payment=ids, outcome="unpaid")
    desk.post("confirm/", payment=desk.prepare())
    assert prolific.paid == [("session0", 30), ("session1", 30)]
    assert "0.00 USD in rewards and 0.60 in bonuses" in desk.get()


def test_a_refused_payment_is_logged_as_refused_and_can_be_prepared_again(desk, study, prolific, platforms):
    platforms.fail(PAY, "refuse")
    assert "Prolific refused: Not today. 1 bonus was not paid" in desk.post("confirm/", payment=prepare(study))
    assert study.decisions.last().action == "Could not pay 1 bonus, 0.40 USD in all"
    assert [action for action, *_ in desk.ledger()] == ["bonus_sent", "bonus_not_paid"]
    platforms.mend()
    bonuses.confirm(study, prepare(study), study.owner)
    assert prolific.paid == [("session0", 30)]


def test_many_bonuses_go_in_lots_and_a_second_lot_that_fails_is_told_with_numbers(desk, study, prolific, platforms):
    prolific.page_size = 100
    for n in range(3, 260):
        prolific.submit(n, "APPROVED")
    Participant.objects.bulk_create(
        Participant(study=study, external_id=f"pid{n}", submission_id=f"session{n}", status="completed")
        for n in range(3, 260)
    )
    platforms.fault = lambda method, route: "refuse" if route == PAY and prolific.paid else None
    page = desk.post("confirm/", payment=desk.prepare())
    assert "200 of 259 bonuses were sent, for 80.00 USD. 59 bonuses were not paid" in page
    platforms.mend()
    bonuses.confirm(study, desk.prepare(), study.owner)
    assert len(prolific.paid) == len(dict(prolific.paid)) == 259


def test_a_csv_exists_only_once_confirmed_and_its_people_cannot_be_paid_by_api_too(desk, study):
    (pk,) = prepare(study, flat=105, by_api=False)
    assert "session0" not in desk.get(f"bonuses-{pk}.csv")
    bonuses.confirm(study, [pk], study.owner)
    assert desk.get(f"bonuses-{pk}.csv") == "session0,1.35\nsession1,1.05\n"
    with pytest.raises(InputError, match="Nobody is due"):
        prepare(study, flat=105)


@pytest.mark.parametrize("way", ["api", "csv"])
def test_someone_who_is_rejected_after_bonuses_were_prepared_gets_none(desk, prolific, way):
    ids = desk.prepare(way=way)
    prolific.submit(1, "REJECTED")
    assert "no longer stands" in desk.post("confirm/", payment=ids)
    desk.post("confirm/", payment=desk.prepare(way=way))
    assert [bonus.participant.external_id for bonus in desk.study.bonuses.all()] == ["pid0"]


def test_changing_the_currency_relabels_nothing_that_was_paid(desk):
    desk.post("confirm/", payment=desk.prepare())
    desk.post("", **{"recruitment-currency": "GBP"})
    assert desk.study.config.recruitment.currency == "GBP"
    assert "0.80 USD for 2" in desk.get()
    assert "GBP" not in desk.get("ledger/") + desk.get("ledger.csv")


@pytest.mark.parametrize("way", ["api", "csv"])
def test_erasing_someone_who_was_paid_leaves_the_ledger_without_them_and_never_pays_them_twice(desk_for, prolific, way):
    desk, name = desk_for(), unique("identity")
    person = desk.finish(name)
    prolific.delayed = []
    desk.post("confirm/", payment=(ids := desk.prepare(way=way)))
    before, total = desk.ledger(), desk.study.payments.get().cents
    exclusions.erase(person, desk.owner)
    prolific.catch_up()
    assert "not completed here" not in (page := desk.post("reconcile/"))
    assert "0.30 in bonuses" in page
    assert (desk.ledger()[: len(before)], desk.study.payments.get().cents) == (before, total)
    assert {row["participant"] for row in csv.DictReader(io.StringIO(desk.get("ledger.csv", identified="")))} == {
        "erased"
    }
    if way == "csv":
        assert desk.get(f"bonuses-{ids[0]}.csv") == "erased,0.30\n"
    if connection.vendor == "sqlite":
        stored = database_bytes(settings.HOME)
        assert not any(trace.encode() in stored for trace in (name, person.pseudonym))
    desk.finish(name)
    assert desk.prepare(way=way) == []


def test_the_ledger_takes_no_change_and_is_part_of_the_export(desk, study, prolific):
    prolific.submit(0, "APPROVED")  # on Prolific's own site
    desk.post("confirm/", payment=desk.prepare())
    entry = study.ledger.first()
    for change in (entry.save, entry.delete, study.ledger.all().delete, lambda: study.ledger.update(cents=1)):
        with pytest.raises(TypeError, match="append-only"):
            change()
    exported = files_of(study)["ledger.csv"]
    assert exported == desk.get("ledger.csv")
    assert sum(float(row["amount"]) for row in csv.DictReader(io.StringIO(exported)) if row["spent"] == "1") == (
        pytest.approx(2.10)
    )
    assert "pid0" not in exported


RECORDED_BY_THE_FIRST_RELEASE = """
INSERT INTO navstudy_payment (id, study_id, status, remote_id, cents, changed_at) VALUES
    (1, 1, 'paid', 'abc', 40, '2026-07-01 12:00'), (2, 1, 'exported', '', 25, '2026-07-02 12:00');
INSERT INTO navstudy_bonus (payment_id, participant_id, cents) VALUES (1, 1, 30), (2, 2, 25);
INSERT INTO navstudy_decision (study_id, participant_id, action, reason, at) VALUES
    (1, 1, 'Approved on Prolific', '', '2026-06-30 12:00');
"""
PREPARE = """
from navstudy.models import Study
from navstudy.services.pay import bonuses
bonuses.prepare(study := Study.objects.get(slug="stored"), 10, 0, by_api=False)
print(*study.bonuses.filter(payment__status="prepared").values_list("participant__external_id", flat=True))
"""


def test_what_the_first_release_paid_enters_the_ledger_and_is_not_paid_again(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[2] / "stored/0.1.0/home.tar.xz", home := tmp_path / "home")
    with contextlib.closing(sqlite3.connect(home / "navstudy.sqlite3")) as database:
        database.executescript(RECORDED_BY_THE_FIRST_RELEASE)
    run("export", "stored", "--identified", "--out", tmp_path / "out", home=home)
    rows = csv.DictReader(io.StringIO((tmp_path / "out/ledger.csv").read_text()))
    assert [(row["at"][:10], row["external_id"], row["action"], row["amount"], row["currency"]) for row in rows] == [
        ("2026-06-30", "pid0", "approval_sent", "", ""),
        ("2026-07-01", "pid0", "bonus_paid", "0.3", "USD"),
        ("2026-07-02", "pid1", "bonus_handed_over", "0.25", "USD"),
    ]
    assert run("shell", "--verbosity=0", "-c", PREPARE, home=home).stdout.split() == ["pid2"]


def test_a_writer_is_paid_for_each_instruction_that_worked(desk_for, prolific):
    desk = desk_for(kind="write", records=ROUTES[:2], routes_per_participant=2)
    for number in range(2):
        writer = desk.arrive(number, "AWAITING REVIEW")
        trials = [hand_in(writer, edit(f"{WRITTEN} {desk.id} {number} {route}")) for route in range(2)]
        written.review(desk.study, {trial.id: True for trial in trials}, desk.owner)
    following = lifecycle.launch(written.following_study(desk.study, desk.owner))
    for _ in range(2):
        follower = join(following)
        while trial := current_trial(follower):
            play(follower, succeed=not trial.stimulus.task.instruction.endswith("1 1"))
    assert "For each instruction that led most" in desk.get()
    desk.post("prepare/", flat="0.05", for_each_success="0.25", way="api")
    desk.post("confirm/", payment=list(desk.study.payments.values_list("id", flat=True)))
    assert sorted(prolific.paid) == [("session0", 55), ("session1", 30)]
