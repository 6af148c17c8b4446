from datetime import timedelta

import pytest
from django.utils import timezone

from navstudy.models import Job, Study
from navstudy.services import jobs
from navstudy.services.studies import lifecycle
from tests.support.commands import Site, wait_for
from tests.support.factories import PLAIN, join, make_draft, make_researcher, make_study, make_tasks

pytestmark = pytest.mark.usefixtures("db")

DETECTED = {"name": "model", "highlights": "detector", "suggestions": True}


def test_only_one_worker_can_claim_a_job():
    job = Job.objects.create(kind=Job.Kind.ANNOTATE)
    assert [bool(jobs.claim(job.id)) for _ in range(2)] == [True, False]
    job.delete()


def test_when_clip_cannot_be_downloaded_the_page_says_so_and_the_other_conditions_open(tmp_path, client_for):
    Job.objects.all().delete()
    owner = make_researcher()
    study = make_study(owner=owner, conditions=[DETECTED, PLAIN], quota=4)
    assert "opens in a moment" in client_for().get(f"/s/{study.slug}/").text
    # As a worker that was killed leaves it.
    study.jobs.update(status=Job.Status.RUNNING, attempts=1, touched_at=timezone.now() - timedelta(minutes=1))
    with Site("serve", HF_HOME=str(tmp_path), HF_HUB_CACHE=str(tmp_path), HF_HUB_OFFLINE="1") as site:
        wait_for(Study.objects.filter(id=study.id, status=Study.Status.OPEN).exists, 120)
        wait_for(lambda: "Running the detector: failed" in site.output)
    assert "Traceback" not in site.output
    job = study.jobs.get()
    assert (job.status, job.attempts) == (Job.Status.FAILED, 2)
    assert "could not be downloaded" in client_for(owner).get(f"/studies/{study.slug}/").text
    assert [join(study).condition.name for _ in range(2)] == ["plain", "plain"]
    assert "The study is full" in client_for().get(f"/s/{study.slug}/").text


def test_a_draft_given_other_tasks_while_the_detector_ran_does_not_open_without_their_highlights():
    owner = make_researcher()
    draft = make_draft(owner=owner, conditions=[DETECTED])
    lifecycle.prepare(draft)
    draft = lifecycle.edit_draft(draft, draft.config.model_copy(update={"tasks": make_tasks()}), owner)
    study = lifecycle.launch(draft)
    study.jobs.update(status=Job.Status.DONE)  # on the earlier tasks
    lifecycle.detector_finished(study)
    assert (Study.objects.get(id=study.id).status, study.jobs.get().status) == ("preparing", "queued")
    study.jobs.all().delete()
