"""The design form, and what a draft keeps while it is edited."""

import re

import pytest

from navstudy.kinds import KINDS
from navstudy.models import Job, Study, TaskSet
from navstudy.models.config import Codes, Recruitment, StudyConfig
from navstudy.services.studies import lifecycle
from navstudy.services.studies.dry_run import dry_run, start_dry_run, stop_anywhere
from navstudy.services.studies.identical import identical_conditions
from tests.support.factories import PLAIN, ROUTES, SUGGESTIONS, make_draft, make_researcher, make_tasks, unique
from tests.support.forms import Fields

pytestmark = pytest.mark.usefixtures("db")


@pytest.fixture
def owner():
    return make_researcher()


def opened(client, study):
    return Fields(client.get(f"/studies/{study.slug}/design/")).values


def save(client, study, values):
    return client.post(f"/studies/{study.slug}/design/", values)


def stored(study):
    return Study.objects.get(id=study.id).config


def error_beside(page, field):
    return re.search(rf'id="id_{field}_error">([^<]*)', page.text)[1]


def test_faults_are_shown_in_plain_words_beside_their_fields(client_for, owner):
    study, client = make_draft(owner=owner, conditions=[PLAIN, SUGGESTIONS]), client_for(owner)
    values = opened(client, study)
    faults = {"questions-1-id": "how easy", "success_radius": "0", "conditions-1-threshold": "2", "slug": "my study"}
    page = save(client, study, values | faults | {"conditions-0-DELETE": "on", "questions-0-DELETE": "on"})
    assert [error_beside(page, field) for field in faults] == [
        "Must be at most 30 small letters, digits and underscores, starting with a letter: how_easy.",
        "Must be more than 0.",
        "Must be at most 1.",
        "Must be letters, digits, hyphens and underscores, starting with a letter or digit.",
    ]
    assert error_beside(save(client, study, values | {"slug": make_draft().slug}), "slug").startswith("Another study")
    page = save(client, study, values | {"conditions-0-suggestions": "on"})
    assert '<p class="error">Suggestions open from highlights' in page.text
    assert "Two conditions are named plain" in save(client, study, values | {"conditions-1-name": "plain"}).text


@pytest.mark.parametrize(
    ("typed", "labels"),
    [
        ("Poor, Fair, Good", ["Poor", "Fair", "Good"]),
        ("No, never; Yes, often", ["No, never", "Yes, often"]),
        ("No, never\r\n\r\n Yes; often\r\n", ["No, never", "Yes; often"]),
    ],
)
def test_a_scale_is_understood_however_it_is_typed(client_for, owner, typed, labels):
    study, client = make_draft(owner=owner), client_for(owner)
    save(client, study, opened(client, study) | {"questions-0-labels": typed})
    assert stored(study).questions[0].labels == labels


def test_two_people_who_save_one_draft_both_keep_their_changes(client_for, owner):
    study, other = make_draft(owner=owner), make_researcher()
    study.shared_with.add(other)
    first, second = client_for(owner), client_for(other)
    values = opened(second, study)
    save(first, study, opened(first, study) | {"title": "Theirs", "seed": "7", "questions-0-text": "Easy?"})
    page = save(second, study, values | {"title": "Mine", "consent": "Agree?", "questions-1-text": "Sure?"})
    assert "Title: you both changed this" in page.text
    assert (stored(study).title, stored(study).seed) == ("Theirs", 7)
    assert save(second, study, Fields(page).values).status_code == 302
    config = stored(study)
    assert (config.title, config.seed, config.consent) == ("Mine", 7, "Agree?")
    assert [question.text for question in config.questions[:2]] == ["Easy?", "Sure?"]


def test_changes_to_a_draft_that_was_launched_meanwhile_can_be_saved_as_a_new_study(client_for, owner):
    study, client = make_draft(owner=owner), client_for(owner)
    values = opened(client, study)
    lifecycle.launch(study)
    page = save(client, study, values | {"consent": "Agree?"})
    assert f'action="/studies/{study.slug}/clone/"' in page.text
    assert Fields(page).values["consent"] == "Agree?"


def test_comparing_generated_sets_fills_both_in_and_identical_conditions_stop_a_launch(client_for, owner):
    names = [
        make_tasks(owner=owner),
        make_tasks([task | {"instruction": "Go.", "gold_spans": []} for task in ROUTES], owner),
    ]
    base, pragmatic = (TaskSet.objects.get(name=name).id for name in names)
    Job.objects.create(kind="generate", owner=owner, status="done", result={"base": base, "pragmatic": pragmatic})
    client, slug = client_for(owner), unique("speakers")
    link = re.search(r'href="([^"]*)">Compare them', client.get("/tasks/generate/").text)[1].replace("&amp;", "&")
    client.post(link, Fields(client.get(link)).values | {"title": "Speakers", "slug": slug})
    study = Study.objects.get(slug=slug)
    assert [condition.tasks for condition in study.config.conditions] == names
    assert identical_conditions(study) == []

    twins = [{"name": "a"}, {"name": "b", "tasks": make_tasks(owner=owner)}, SUGGESTIONS]
    study = make_draft(owner=owner, conditions=twins)
    page = client.post(f"/studies/{study.slug}/launch/", follow=True).text
    assert "Not launched: conditions a and b are identical" in page
    assert "note good" not in page
    for _ in range(2):
        page = client.post(f"/studies/{study.slug}/launch/", {"identical": "on"}, follow=True).text
        assert "note bad" not in page
    assert list(study.decisions.values_list("action", flat=True)) == ["Launched"]


def rehearse(study):
    start_dry_run(study, 4)
    dry_run(job := study.jobs.get(), stop_anywhere)
    job.delete()


def test_a_dry_run_is_kept_and_is_marked_out_of_date_only_if_it_is(client_for, owner):
    study, client = make_draft(owner=owner, conditions=[PLAIN, SUGGESTIONS]), client_for(owner)
    rehearse(study)

    def overview():
        page = client.get(f"/studies/{study.slug}/").text
        assert "4 simulated" in page
        return page

    for harmless in ({}, {"consent": "Agree?", "quota": "8"}):
        assert save(client, study, opened(client, study) | harmless).status_code == 302
        assert "Out of date" not in overview()
    for change in ({"conditions-1-DELETE": "on"}, {"seed": "5"}):
        save(client, study, opened(client, study) | change)
        assert "Out of date" in overview()
    link = re.search(r'href="([^"]*)">Their analysis', overview())[1]
    assert all(words in client.get(link).text for words in ("out of date", "oracle"))
    assert client_for(make_researcher()).get(link).status_code == 404
    assert client.get("/").text.count(study.slug[:30]) == 2  # its link and its name
    rehearse(Study.objects.get(id=study.id))
    assert "Out of date" not in overview()
    lifecycle.launch(study)
    assert client.get(link).status_code == 404


def test_only_the_owner_deletes_a_draft(client_for, owner):
    study, other = make_draft(owner=owner), make_researcher()
    study.shared_with.add(other)
    page = client_for(other).post(f"/studies/{study.slug}/delete/", follow=True).text
    assert "owner can delete it" in page
    assert "Delete draft" not in page
    client_for(owner).post(f"/studies/{study.slug}/delete/")
    assert not Study.objects.filter(id=study.id).exists()


def test_a_preview_begins_with_the_consent_text_as_it_was_typed(client_for, owner):
    study, client = make_draft(owner=owner, consent="Dr Lee\nRoom 4"), client_for(owner)
    page = client.post(f"/studies/{study.slug}/preview/0/", follow=True)
    assert "Dr Lee<br />\nRoom 4" in page.text
    assert not study.participants.exists()
    consent = page.request["PATH_INFO"]
    assert "PREVIEW" in client.get(f"{consent}declined/").text
    assert client.post(consent).url == f"/p/{study.participants.get(kind='preview').token}/"


def test_a_first_preview_waits_for_the_detector(client_for, owner):
    study = make_draft(owner=owner, conditions=[{"name": "model", "highlights": "detector"}])
    page = client_for(owner).post(f"/studies/{study.slug}/preview/0/", follow=True).text
    assert "opens by itself" in page
    assert "note bad" not in page
    study.jobs.all().delete()


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_every_key_of_a_study_file_has_a_field_in_the_form(client_for, owner, kind):
    page = client_for(owner).get(f"/new/{next(iter(kind.templates))}/").text
    sections = {"settings": kind.settings, "conditions-0": kind.condition, "recruitment": Recruitment, "codes": Codes}
    keys = {f"{prefix}-{key}" for prefix, model in sections.items() for key in model.model_fields}
    keys |= StudyConfig.model_fields.keys() - {*sections, "conditions", "questions", "before", "after", "plan"}
    assert keys - set(re.findall(r'name="([^"]*)"', page)) == kind.fixed & keys


def test_messages_name_settings_as_the_form_labels_them(client_for, owner):
    study, client = make_draft(owner=owner), client_for(owner)
    values = opened(client, study)
    assert "Conditions: needs at least 1" in save(client, study, values | {"conditions-0-DELETE": "on"}).text
    page = save(client, study, values | {"codes-no_consent": "SAME", "codes-screened_out": "SAME"})
    assert "the code for “No consent”" in error_beside(page, "codes-screened_out")
    save(client, study, values | {"routes_per_participant": "7", "conditions-0-goal_check_limit": "2"})
    assert "“Routes per participant” is 7, but the tasks have 6" in client.get(f"/studies/{study.slug}/").text
    assert "Conditions #1, Checks: their change" in save(client, study, values | {"seed": "1"}).text
