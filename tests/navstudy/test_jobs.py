import signal
from datetime import timedelta

import pytest
from django.utils import timezone

from navstudy.models import Job, Study
from navstudy.services import jobs
from navstudy.services.studies import lifecycle
from navstudy.services.studies.dry_run import dry_run, start_dry_run, stop_anywhere
from navstudy.worker import tasks
from tests.support.commands import Site, run, wait_for
from tests.support.factories import PLAIN, join, make_draft, make_researcher, make_study, make_tasks
from tests.support.servers import Redis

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


def test_the_shortest_job_goes_first_but_a_dry_run_waits_for_its_highlights():
    Job.objects.all().delete()
    long = Job.objects.create(kind=Job.Kind.GENERATE, expected_seconds=1500)
    start_dry_run(draft := make_draft(conditions=[DETECTED]), 2)
    draft.jobs.filter(kind=Job.Kind.ANNOTATE).update(expected_seconds=100)
    assert [job.kind for job in jobs.waiting()] == ["annotate", "generate"]
    draft.jobs.filter(kind=Job.Kind.ANNOTATE).update(status=Job.Status.DONE)
    assert list(jobs.waiting()) == [draft.jobs.get(kind=Job.Kind.DRY_RUN), long]
    Job.objects.all().delete()


def test_a_short_job_is_run_while_a_long_one_holds_the_only_worker(monkeypatch):
    Job.objects.all().delete()
    long = Job.objects.create(kind=Job.Kind.GENERATE, expected_seconds=1500)
    short = Job.objects.create(kind=Job.Kind.GRANT_CREDIT, study=make_study())
    monkeypatch.setattr(jobs, "HEARTBEAT_SECONDS", 0.1)
    ended = Job.objects.filter(id=short.id).exclude(status__in=jobs.PENDING)
    monkeypatch.setitem(tasks.RUNNERS, Job.Kind.GENERATE, lambda job: str(wait_for(ended.count, 60)))
    tasks.run_job(long.id)
    assert Job.objects.get(id=long.id).status == Job.Status.DONE


def test_a_cancelled_job_stops_leaves_nothing_and_says_so(client_for, monkeypatch):
    draft = make_draft(owner=make_researcher())
    start_dry_run(draft, 3)
    job, client = draft.jobs.get(), client_for(draft.owner)
    assert client_for(make_researcher()).post(f"/jobs/{job.id}/cancel/").status_code == 404

    def cancel_midway(walked):
        client.post(f"/jobs/{job.id}/cancel/")
        return stop_anywhere(walked)

    monkeypatch.setitem(tasks.RUNNERS, Job.Kind.DRY_RUN, lambda claimed: dry_run(claimed, cancel_midway))
    tasks.run_job(job.id)
    assert (draft.jobs.get().status, draft.participants.count()) == ("cancelled", 0)
    assert f"Cancelled by {draft.owner}" in client.get(f"/studies/{draft.slug}/").text


def test_a_queue_that_hangs_holds_up_nobody():
    script = """
from navstudy.services import jobs
job = jobs.enqueue("predict")
print("waited" if jobs._sender.submit(int).done() else "sending")
job.delete()
"""
    redis = Redis()
    redis.process.send_signal(signal.SIGSTOP)
    try:
        done = run("shell", "--verbosity", "0", "--command", script, **redis.environment)
    finally:
        redis.remove()
    assert done.stdout.strip() == "sending"
    assert "the queue is unreachable" in done.stderr
