"""Large writes are many short transactions, and must still be all or nothing to everyone who looks."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import timedelta

import pytest
from django.db import connection
from django.test import override_settings
from django.utils import timezone

from navcore.errors import InputError
from navcore.formats.tasks import parse_tasks
from navstudy.models import Participant, Stimulus, Study, Task, TaskSet
from navstudy.services import discarding, health, jobs, writing
from navstudy.services.export import Selection, restore, write_export
from navstudy.services.studies import freezing, lifecycle
from navstudy.services.tasks import editing, task_sets
from navstudy.services.tasks.access import task_sets_for
from navstudy.services.trials import enrolment
from navstudy.worker.tasks import run_job
from tests.support.factories import (
    PLAIN,
    ROUTES,
    SUGGESTIONS,
    complete,
    join,
    make_draft,
    make_researcher,
    make_study,
    unique,
)

pytestmark = pytest.mark.usefixtures("db")

TASKS = [task for record in ROUTES for task in parse_tasks(record)]


class Crash(BaseException):
    pass


@pytest.fixture(autouse=True)
def small_turns(monkeypatch):
    monkeypatch.setattr(writing, "ROWS_A_TURN", 2)


def midway(monkeypatch, module, action):
    """Does something after the first rows that `module` inserts, and checks that they were committed by then."""

    def insert(model, rows, *owner):
        def interrupted():
            for number, row in enumerate(rows):
                if number == 3:
                    assert not connection.in_atomic_block
                    action()
                yield row

        monkeypatch.setattr(module, "insert_in_turns", writing.insert_in_turns)
        writing.insert_in_turns(model, interrupted(), *owner)

    monkeypatch.setattr(module, "insert_in_turns", insert)


def crash():
    raise Crash


def stimuli(study):
    return Stimulus.objects.filter(condition__study=study).count()


def test_a_set_is_hidden_until_it_is_whole_and_a_failed_import_leaves_nothing(monkeypatch):
    owner, name, seen = make_researcher(), unique("tasks"), []
    midway(monkeypatch, task_sets, crash)
    with pytest.raises(Crash):
        task_sets.import_tasks(TASKS, name, owner)
    assert not TaskSet._base_manager.filter(owner=owner).exists()

    def look():
        seen.extend(
            [Task.objects.filter(task_set__owner=owner).count(), task_sets_for(owner).filter(owner=owner).count()]
        )

    midway(monkeypatch, task_sets, look)
    assert task_sets.whole_tasks(task_sets.import_tasks(TASKS, name, owner)) == TASKS
    assert seen == [2, 0]


def test_the_same_file_sent_twice_at_once_makes_one_set(monkeypatch):
    owner, name = make_researcher(), unique("tasks")
    midway(monkeypatch, task_sets, lambda: task_sets.import_tasks(TASKS, name, owner))
    assert task_sets.import_tasks(TASKS, name, owner) == TaskSet._base_manager.get(owner=owner)


def test_nobody_joins_a_launch_that_died_and_the_worker_finishes_it(monkeypatch):
    draft = make_draft(conditions=[PLAIN, SUGGESTIONS])
    midway(monkeypatch, freezing, crash)
    with pytest.raises(Crash):
        lifecycle.launch(draft)
    with pytest.raises(enrolment.NoRoom):
        join(draft)
    draft.jobs.update(touched_at=timezone.now() - timedelta(minutes=1))
    jobs.requeue_silent()
    run_job(draft.jobs.get().id)
    assert (stimuli(draft), join(draft).slot) == (2 * len(ROUTES), 0)


def test_a_draft_that_is_edited_while_its_preview_is_prepared_never_shows_the_old_design(monkeypatch):
    draft = make_draft(owner=make_researcher())
    changed = draft.config.model_copy(update={"seed": 5})
    midway(monkeypatch, freezing, lambda: lifecycle.edit_draft(draft, changed, draft.owner))
    with pytest.raises(InputError, match="was changed while it was being prepared"):
        lifecycle.prepare(draft)
    assert (stimuli(draft), lifecycle.prepare(draft), stimuli(draft)) == (0, True, len(ROUTES))


def test_launches_and_previews_at_once_freeze_each_task_once():
    draft = make_draft(conditions=[PLAIN, SUGGESTIONS])

    def attempt(action):
        with closing(connection), suppress(InputError):
            action(draft)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(attempt, [lifecycle.prepare, lifecycle.launch] * 2))
    assert (Study.objects.get(id=draft.id).status, stimuli(draft)) == ("open", 2 * len(ROUTES))
    assert draft.decisions.count() == 1


def test_a_launch_waits_for_a_worker_and_tells_everyone_how_it_stands(client_for, tmp_path):
    draft, admin = make_draft(owner=make_researcher()), make_researcher()
    draft.shared_with.add(admin)
    first, second, page = client_for(draft.owner), client_for(admin), f"/studies/{draft.slug}/"
    with override_settings(HOME=tmp_path):  # in the shared home, other tests' servers have long been missing a worker
        for _ in range(2):
            text = first.post(f"{page}launch/", follow=True).text
            assert "Waiting for a worker" in text and "already launched" not in text and "note bad" not in text
    assert f"{draft.owner} has already launched this study" in second.post(f"{page}launch/", follow=True).text
    assert (draft.jobs.count(), draft.decisions.count(), stimuli(draft)) == (1, 1, 0)
    assert "opens in a moment" in client_for().get(f"/s/{draft.slug}/").text
    with override_settings(HOME=tmp_path):
        health.mark(health.STARTED, time.time() - 60)
        assert "No worker is running" in first.get(page).text

    second.post(f"/jobs/{draft.jobs.get().id}/cancel/")
    assert (Study.objects.get(id=draft.id).status, draft.decisions.count()) == ("draft", 0)
    assert f"Cancelled by {admin}" in first.get(page).text

    for action in ("launch", "close", "resume"):
        first.post(f"{page}{action}/")
    assert Study.objects.get(id=draft.id).status == "preparing"
    run_job(draft.jobs.get().id)
    assert "Launching" not in first.get(page).text
    assert (stimuli(draft), join(draft).slot) == (len(ROUTES), 0)


def test_a_launch_that_keeps_killing_its_worker_becomes_a_draft_again_and_says_why(client_for):
    draft = make_draft(owner=make_researcher())
    job = lifecycle.start_launch(draft)
    draft.jobs.update(attempts=jobs.MAX_ATTEMPTS)
    run_job(job.id)
    page = client_for(draft.owner).get(f"/studies/{draft.slug}/").text
    assert "Launching failed" in page and "Pre-launch check" in page


def test_what_an_edit_discards_is_out_of_sight_at_once_and_swept_later(monkeypatch):
    draft = make_draft(owner=make_researcher())
    lifecycle.prepare(draft)
    preview, (task_set,) = enrolment.start_preview(draft.conditions.get()), draft.task_sets.values()
    admin, left = make_researcher(), Stimulus.objects.filter(task__task_set=task_set)
    admin.is_superuser = True
    listed = set(lifecycle.studies_for(admin))
    monkeypatch.setattr(discarding, "SECONDS_IN_A_REQUEST", 0)
    editing.delete_task(task_set.tasks.last())
    assert (stimuli(draft), draft.participants.count(), left.count()) == (0, 0, len(ROUTES) - 1)
    assert set(lifecycle.studies_for(admin)) == listed
    editing.delete_task_set(task_set)
    assert not Task.objects.filter(task_set=task_set).exists()
    assert not Participant.objects.filter(id=preview.id).exists()


def test_results_are_imported_out_of_sight_and_a_killed_import_is_swept(monkeypatch, tmp_path):
    study, admin, slug = make_study(), make_researcher(), unique("again")
    admin.is_superuser = True
    complete(join(study))
    write_export(Selection(study), tmp_path)

    def counts():
        return lifecycle.studies_for(admin).count(), TaskSet.objects.count()

    def killed(events):
        assert not connection.in_atomic_block and counts() == before
        monkeypatch.setattr(discarding, "discard_study", lambda study: crash())
        crash()

    before, people = counts(), Participant.objects.count()
    monkeypatch.setattr(restore, "import_events", killed)
    with pytest.raises(Crash):
        restore.restore_export(tmp_path, slug)
    discarding.sweep()
    assert (counts(), Participant.objects.count()) == (before, people + 1)
    monkeypatch.setattr(discarding, "LONGEST_IMPORT", timedelta(0))
    discarding.sweep()
    assert Participant.objects.count() == people
