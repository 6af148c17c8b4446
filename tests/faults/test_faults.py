import contextlib
import random
import resource
import signal
import subprocess
import time

import httpx
import psycopg2
import pytest

from tests.support.commands import MANAGE, Site, environment, wait_for
from tests.support.factories import ROUTES, write_json
from tests.support.servers import Postgres


def query(installation, statement):
    with contextlib.closing(psycopg2.connect(installation.env["DATABASE_URL"])) as database:
        database.autocommit = True
        with database.cursor() as cursor:
            cursor.execute(statement)
            return cursor.description and cursor.fetchall()


def nothing_is_confirmed(crowd):
    time.sleep(1)  # for answers that were already on their way
    before = crowd.counts()
    wait_for(lambda: all(person.reconnections > 2 for person in crowd.people))
    time.sleep(1)
    return crowd.counts() == before


def test_twenty_kills_of_the_web_process_lose_and_double_nothing(on_sqlite):
    chance = random.Random(0)
    with Site("serve", "--no-worker", **on_sqlite.env) as site, on_sqlite.crowd(site) as crowd:
        for _ in range(20):
            before = sum(crowd.counts())
            wait_for(lambda: sum(crowd.counts()) > before + 10)  # noqa: B023 (it is called at once)
            time.sleep(chance.random() / 10)
            site.stop(signal.SIGKILL)
            site.start()


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_while_the_disk_refuses_writes_nothing_is_confirmed_and_afterwards_all_is(on_sqlite):
    with Site("serve", "--no-worker", **on_sqlite.env) as site, on_sqlite.crowd(site) as crowd:
        usual = resource.prlimit(site.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(site.process.pid, resource.RLIMIT_FSIZE, (0, usual[1]))
        stalled = nothing_is_confirmed(crowd)
        check, link = (httpx.get(f"{site.url}/{path}") for path in ("healthz", "s/crowd/"))
        resource.prlimit(site.process.pid, resource.RLIMIT_FSIZE, usual)
        assert stalled
        assert (check.status_code, "not saving" in check.text, link.status_code) == (503, True, 503)
        crowd.go_on()
        assert httpx.get(f"{site.url}/healthz").status_code == 200


def test_two_web_processes_ride_out_postgres_and_redis_crashing_and_a_read_only_database(on_postgres):
    serve = ("serve", "--no-worker")
    with (
        Site(*serve, **on_postgres.env) as one,
        Site(*serve, **on_postgres.env) as two,
        on_postgres.crowd(one, two) as crowd,
    ):
        on_postgres.postgres.crash()
        stalled = nothing_is_confirmed(crowd)
        on_postgres.postgres.start()
        crowd.go_on()
        on_postgres.redis.crash()
        crowd.go_on()
        on_postgres.redis.start()
        query(on_postgres, "ALTER SYSTEM SET default_transaction_read_only = on")
        query(on_postgres, "SELECT pg_reload_conf()")
        stalled &= nothing_is_confirmed(crowd)
        query(on_postgres, "ALTER SYSTEM RESET default_transaction_read_only")
        query(on_postgres, "SELECT pg_reload_conf()")
        assert stalled
        crowd.go_on()
        assert [httpx.get(f"{site.url}/healthz").status_code for site in (one, two)] == [200, 200]


def test_annotation_is_shared_out_and_finishes_though_a_worker_and_redis_are_killed(on_postgres, tmp_path):
    many = [record | {"instr_id": f"{record['instr_id']}-{n}"} for record in ROUTES for n in range(40)]
    on_postgres.run("import_tasks", write_json(tmp_path / "many.json", many), "--name", "many")
    on_postgres.create_study("shared", 'tasks = "many"\n[[conditions]]\nname = "model"\nhighlights = "detector"')
    workers = [subprocess.Popen([*MANAGE, "worker"], env=environment(**on_postgres.env)) for _ in range(2)]
    try:
        with Site("serve", "--no-worker", **on_postgres.env):
            wait_for(
                lambda: query(on_postgres, "SELECT count(*) FROM navstudy_job WHERE status = 'running'") == [(2,)], 90
            )
            workers[0].kill()
            on_postgres.redis.crash()
            on_postgres.redis.start()
            opened = "SELECT 1 FROM navstudy_study WHERE slug = 'shared' AND status = 'open'"
            wait_for(lambda: time.sleep(0.5) or query(on_postgres, opened), 400)
    finally:
        for worker in workers:
            worker.kill()
            worker.wait()
    assert sorted(query(on_postgres, "SELECT status, attempts FROM navstudy_job")) == [
        ("done", 1),
        ("done", 1),
        ("done", 2),
    ]
    assert len(on_postgres.table("stimuli", "shared")) == len(many)


@pytest.mark.parametrize("backend", ["on_sqlite", "on_postgres"])
def test_a_backup_of_a_running_study_restores_to_a_moment_from_which_everyone_can_go_on(request, tmp_path, backend):
    installation, backup = request.getfixturevalue(backend), tmp_path / "backup.tar"
    with Site("serve", "--no-worker", **installation.env) as site, installation.crowd(site, size=4) as crowd:
        confirmed = crowd.counts()
        installation.run("backup", backup)
    assert "already holds data" in installation.run("restore", backup, ok=False).stderr

    installation.env["home"] = tmp_path / "restored"
    if backend == "on_postgres":
        request.addfinalizer((other := Postgres()).remove)
        installation.env |= other.environment
    (tmp_path / "cut.tar").write_bytes(backup.read_bytes()[: backup.stat().st_size // 1024 * 512])
    assert "not a whole backup" in installation.run("restore", tmp_path / "cut.tar", ok=False).stderr
    installation.run("restore", backup)
    for restored, sent, count in zip(installation.stored(), crowd.sent(), confirmed, strict=True):
        assert count <= len(restored) < len(sent)
        assert restored == sent[: len(restored)]
    with Site("serve", "--no-worker", **installation.env) as site, httpx.Client(base_url=site.url) as browser:
        person = crowd.people[0]
        assert "Stop here" in browser.get(f"/p/{person.token}/").text
        assert browser.get(f"/s/crowd/panoramas/{person.state['scene'][0]['folder']}/preview.webp").status_code == 200
