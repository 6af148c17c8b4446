"""Previews, the monitor, restoring and erasure, which name no kind, with each kind that shows the route."""

import random

import pytest

from navstudy.analysis import analyze
from navstudy.models import Acceptance, Participant
from navstudy.services.export import Selection, write_export
from navstudy.services.export.restore import restore_export
from navstudy.services.studies import written
from navstudy.services.studies.lifecycle import launch, prepare
from navstudy.services.trials.enrolment import start_preview
from navstudy.services.trials.exclusions import erase
from navstudy.services.trials.recording import claim_tab
from tests.support.factories import TAB, current_trial, join, make_researcher, send, unique
from tests.support.kinds import GUIDED, WRITTEN, edit, hand_in, kind_draft, kind_study, stage_for, steps

pytestmark = pytest.mark.usefixtures("db")


def take_part(person):
    while current_trial(person):
        assert send(person, *stage_for(person).simulate([], random.Random(0)))["type"] == "saved"
    person.refresh_from_db()


@pytest.mark.parametrize("kind", GUIDED)
def test_a_preview_counts_for_nothing_and_people_show_on_the_monitor_and_in_every_page(kind, client_for):
    owner = make_researcher()
    study, client = kind_draft(kind, owner=owner, vetted=True, language="hi"), client_for(owner)
    prepare(study)
    preview = start_preview(study.conditions.last())
    page = client.get(f"/p/{preview.token}/").text
    assert f'data-trials="{kind}"' in page
    assert "Next step" not in page
    claim_tab(preview.id, TAB)
    take_part(preview)
    assert (preview.status, analyze(study).counts.trials) == (Participant.Status.COMPLETED, 0)

    study = launch(study)
    done, busy = join(study), join(study)
    take_part(done)
    send(busy, steps(busy)[0])
    assert busy.pseudonym in client.get(f"/studies/{study.slug}/monitor/").text
    unfinished = f"participants/{busy.pseudonym}/trials/{current_trial(busy).number}/"
    for page in ("", "plan/", "recruit/", "participants/", f"participants/{busy.pseudonym}/", unfinished, "analysis/"):
        assert client.get(f"/studies/{study.slug}/{page}").status_code == 200, page
    assert client.get(f"/planner/?pilot={study.slug}").status_code == 200


@pytest.mark.parametrize("kind", GUIDED)
def test_an_export_is_restored_with_the_same_analysis(kind, tmp_path):
    study = kind_study(kind, routes_per_participant=6)
    for _ in range(2):
        take_part(join(study))
    write_export(Selection(study), tmp_path)
    again = restore_export(tmp_path, unique("again"))
    assert analyze(again).to_json() == analyze(study).to_json() | {"study": again.slug}


def test_erasing_a_writer_takes_their_drafts_and_reviews(client_for):
    owner = make_researcher()
    study = kind_study("write", owner=owner)
    trial = hand_in(writer := join(study), edit(WRITTEN))
    written.review(study, {trial.id: True}, owner)
    page = f"/studies/{study.slug}/instructions/"
    assert WRITTEN in client_for(owner).get(page).text
    erase(writer, owner)
    assert WRITTEN not in client_for(owner).get(page).text
    assert not Acceptance.objects.filter(trial=trial.id).exists()
