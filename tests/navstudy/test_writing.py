"""Large writes are many short transactions, and must still be all or nothing to everyone who looks."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from navcore.errors import InputError
from navcore.formats.tasks import parse_tasks
from navstudy.models import Stimulus, Study, Task, TaskSet
from navstudy.services import writing
from navstudy.services.studies import freezing, lifecycle
from navstudy.services.tasks import task_sets
from navstudy.services.tasks.access import task_sets_for
from navstudy.services.trials import enrolment
from tests.support.factories import PLAIN, ROUTES, SUGGESTIONS, join, make_draft, make_researcher, unique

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
    Study.objects.filter(id=draft.id).update(launched_at=timezone.now() - timedelta(minutes=2))
    lifecycle.resume_launches()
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
