"""The server as its operator meets it: limits, failures and what it says about them."""

import errno
import io
import os
import re
import resource
import shutil
import signal
import socket
import subprocess
import sys
import tarfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import timedelta
from types import SimpleNamespace

import httpx
import psutil
import pytest
from django.conf import settings
from django.db import close_old_connections, connection
from django.test import override_settings
from django.utils import timezone

from navcore.errors import InputError
from navstudy import cli
from navstudy.models import Scene, Study
from navstudy.services import health
from navstudy.services.accounts import issue_token
from navstudy.services.caching import built_once
from navstudy.services.export import Selection, bundle
from navstudy.services.trials import exclusions
from navstudy.web.participant import passes
from tests.support.commands import MANAGE, Site, environment, run
from tests.support.factories import complete, join, make_researcher, make_study

pytestmark = pytest.mark.usefixtures("db")


def limited(which, soft):
    return lambda: resource.setrlimit(which, (soft, resource.getrlimit(which)[1]))


def tile_address(study):
    folder, _ = Scene.objects.get(name="grid").panoramas["at-0-0"]
    return f"/s/{study.slug}/panoramas/{folder}/0-0-0.webp"


def test_the_server_gives_tiles_to_participants_only_and_for_as_long_as_they_take_part(site):
    study, other = make_study(owner=make_researcher()), make_study()
    people = {"erased": join(study), "finished": join(study), "walking": join(study), "stranger": join(other)}
    with ExitStack() as stack:
        browsers = {
            name: stack.enter_context(httpx.Client(base_url=site.url, verify=False)) for name in [*people, "new"]
        }
        browsers["new"].get(f"/s/{study.slug}/")
        for name, person in people.items():
            browsers[name].get(f"/p/{person.token}/")

        def served():
            return {name for name, browser in browsers.items() if browser.get(tile_address(study)).status_code == 200}

        assert served() == {"erased", "finished", "walking"}
        tile = browsers["walking"].get(tile_address(study))
        assert tile.content == (settings.PANORAMA_ROOT / tile_address(study).split("panoramas/")[1]).read_bytes()
        assert "private" in tile.headers["cache-control"]
        assert "content-security-policy" not in tile.headers  # it did not go through Django
        for name in ("panorama.json", "original-0.png", "0-3-3.webp"):
            assert browsers["walking"].get(tile_address(study).replace("0-0-0.webp", name)).status_code == 404
        exclusions.erase(people["erased"], study.owner)
        study.participants.filter(id=complete(people["finished"]).id).update(
            finished_at=timezone.now() - timedelta(minutes=1)
        )
        time.sleep(passes.PASS_SECONDS)
        assert served() == {"walking"}


def test_a_tile_is_answered_once_and_in_its_turn_however_its_request_arrives(site):
    study = make_study()
    with httpx.Client(base_url=site.url) as browser:
        browser.get(f"/p/{join(study).token}/")
        tile = browser.get(tile_address(study)).content
        headers = f"Host: 127.0.0.1\r\nCookie: study_{study.id}={browser.cookies[f'study_{study.id}']}\r\n"
    plain, last = (
        f"GET {tile_address(study)} HTTP/1.1\r\n{headers}{more}\r\n" for more in ("", "Connection: close\r\n")
    )

    def answers(*packets):
        with socket.create_connection(("127.0.0.1", int(site.port)), timeout=10) as wire:
            for packet in packets:
                wire.sendall(packet.encode())
                time.sleep(0.05)
            received = wire.makefile("rb").read()
        return re.findall(rb"HTTP/1.1 (\d+)", received), received.count(tile)

    assert answers(plain, plain + plain, plain[:50], plain[50:], last) == ([b"200"] * 5, 5)
    assert answers(plain.replace("Cookie", "Other"), plain, last) == ([b"403", b"200", b"200"], 2)
    form = f"POST /p/nobody/leave/ HTTP/1.1\r\n{headers}Content-Length: {len(plain)}\r\n\r\n"
    assert answers(form, plain, last) == ([b"404", b"200"], 1)


def test_a_low_limit_on_open_files_is_raised_and_researchers_pages_have_a_process_that_can_die_alone():
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    study = make_study(owner=make_researcher())
    try:
        limited(resource.RLIMIT_NOFILE, 256)()
        site = Site("serve", "--no-worker")
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, before)
    with site, ExitStack() as stack, httpx.Client(base_url=site.url, timeout=60) as browser:
        for _ in range(300):
            stack.enter_context(socket.create_connection(("127.0.0.1", int(site.port))))
        assert "I agree" in browser.get(f"/s/{study.slug}/").text
        server = psutil.Process(site.process.pid)
        assert server.children() == []
        script, again = (browser.get("/static/walk.js") for _ in range(2))
        assert script.content == again.content == (settings.STATICFILES_DIRS[0] / "walk.js").read_bytes()
        assert browser.get("/static/walk.js", headers={"if-none-match": again.headers["etag"]}).status_code == 304
        assert browser.post(f"/s/{study.slug}/", content=bytes(2**20 + 1)).status_code == 413
        assert study.slug in browser.get(f"/sign-in/{issue_token(study.owner)}/", follow_redirects=True).text
        (desk,) = server.children()
        desk.send_signal(signal.SIGSTOP)  # as busy as it can be
        with ThreadPoolExecutor(1) as pool:
            waiting = pool.submit(httpx.get, f"{site.url}/sign-in/", timeout=60)
            assert browser.get(f"/p/{join(study).token}/").status_code == 200
            time.sleep(0.5)
            desk.kill()
            assert waiting.result().status_code in (502, 200)  # by whether it had been passed on yet
        assert study.slug in browser.get("/").text
        (desk,) = server.children()
    assert not desk.is_running()
    assert "Traceback" not in site.output


@pytest.fixture
def watched(client_for, monkeypatch, tmp_path):
    """An open study, with what the health check, its monitor and its link say, each asked afresh."""
    for name in ("_lost_images", "_broker_answers"):
        monkeypatch.setattr(getattr(health, name), "_seconds", 0)
    Study.objects.filter(status="open").update(status="closed")
    study = make_study(owner=make_researcher())

    def says():
        check, strict = (client_for().get(f"/healthz{query}") for query in ("", "?strict"))
        assert strict.status_code == (200 if check.text == "ok\n" else 503)
        return SimpleNamespace(
            check=(check.status_code, check.text.replace("disk low\n", "").strip() or "ok"),
            monitor=client_for(study.owner).get(f"/studies/{study.slug}/monitor/").text,
            overview=client_for(study.owner).get(f"/studies/{study.slug}/").text,
            joins=client_for().get(f"/s/{study.slug}/").status_code == 200,
        )

    with override_settings(HOME=tmp_path):
        yield says


def test_a_full_disk_or_a_database_that_refuses_to_save_stops_new_joins(watched, monkeypatch):
    assert (watched().check, watched().joins) == ((200, "ok"), True)
    health.mark(health.NOT_SAVING)
    assert ((now := watched()).check, now.joins) == ((503, "not saving"), False)
    assert "refusing to save" in now.monitor
    health.mark(health.NOT_SAVING, 0)
    assert watched().joins
    if settings.DATABASES["default"]["ENGINE"].endswith("sqlite3"):
        monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=4096))
        assert ((now := watched()).check, now.joins) == ((503, "disk full"), False)
        assert "The disk is full" in now.monitor


def test_a_lost_tile_stops_new_joins_until_it_is_back(watched, tmp_path):
    folder, _ = Scene.objects.get(name="grid").panoramas["at-1-2"]
    tile = settings.PANORAMA_ROOT / folder / "3-0-0.webp"
    assert watched().joins
    content = tile.read_bytes()
    try:
        tile.unlink()
        now, backup = watched(), run("backup", tmp_path / "backup.tar")
    finally:
        tile.write_bytes(content)
    assert "Scene grid has lost images" in backup.stderr
    assert (now.check, now.joins) == ((200, "missing tiles"), False)
    assert "Scene grid has lost images, as at viewpoint at-1-2" in now.monitor
    assert "has lost images" in now.overview and "has lost images" not in watched().overview
    assert watched().joins


def test_a_silent_worker_and_a_hung_broker_are_shown_and_stop_nobody(watched):
    health.mark(health.STARTED, time.time() - 60)
    hung = socket.create_server(("127.0.0.1", 0))
    with closing(hung), override_settings(REDIS_URL=f"redis://127.0.0.1:{hung.getsockname()[1]}"):
        now = watched()
    assert (now.check, now.joins) == ((200, "no worker\nno broker"), True)
    assert "No worker is running" in now.monitor and "Redis cannot be reached" in now.monitor
    health.mark(health.WORKER_ALIVE)
    assert watched().check == (200, "ok")


def test_a_thread_keeps_its_connection_from_one_page_to_the_next():
    Study.objects.exists()
    before = connection.connection
    close_old_connections()
    assert connection.connection is before


def test_threads_that_want_the_same_plan_build_it_once():
    built, together = [], threading.Barrier(12)

    @built_once(4)
    def build(name):
        built.append(name)
        time.sleep(0.1)
        return [name]

    def arrive(_):
        together.wait()
        return build("plan")

    with ThreadPoolExecutor(12) as pool:
        assert (list(pool.map(arrive, range(12))), built) == ([["plan"]] * 12, ["plan"])


def test_restore_blames_a_full_disk_and_not_the_backup_and_writes_nothing_outside_the_home(tmp_path):
    run("backup", backup := tmp_path / "backup.tar", home=tmp_path / "first")
    command, env = [*MANAGE, "restore", backup], environment(tmp_path / "second")
    full = subprocess.run(
        command, env=env, capture_output=True, text=True, preexec_fn=limited(resource.RLIMIT_FSIZE, 65_536)
    )
    assert "cannot be written (File too large). The backup is not at fault" in full.stderr
    with tarfile.open(odd := tmp_path / "odd.tar", "w") as archive:
        archive.addfile(tarfile.TarInfo("../../outside"), io.BytesIO())
    assert "is not a whole backup" in run("restore", odd, home=tmp_path / "second", ok=False).stderr
    assert not (tmp_path / "outside").exists()
    run("restore", backup, home=tmp_path / "second")


def test_running_out_of_memory_is_said_to_be_that(tmp_path):
    (file := tmp_path / "huge.json").write_text("[" + "[1.5]," * 3_000_000 + "0]")
    script = f"""
import psutil, resource
from django.core.management import call_command
from navstudy.management.commands import import_tasks
resource.setrlimit(resource.RLIMIT_AS, [psutil.Process().memory_info().vms + (150 << 20)] * 2)
call_command("import_tasks", "{file}", "--name", "huge")
"""
    assert "ran out of memory" in run("shell", "--command", script, ok=False).stderr


def test_a_failed_export_leaves_no_folder(tmp_path, monkeypatch):
    def full_disk(selection):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(bundle, "records", full_disk)
    with pytest.raises(InputError, match="No space left"):
        bundle.write_export(Selection(make_study()), tmp_path / "new/results")
    assert list(tmp_path.iterdir()) == []


def test_pg_dump_gets_the_query_of_the_databases_address(tmp_path):
    if not (address := os.environ["DATABASE_URL"]):
        pytest.skip("only for PostgreSQL")
    parts = settings.DATABASES["default"]
    in_query = f"postgres://{parts['USER']}@/{parts['NAME']}?host={parts['HOST']}&port={parts['PORT']}"
    assert in_query != address
    run("backup", tmp_path / "backup.tar", DATABASE_URL=in_query)


def test_windows_is_told_at_once_to_use_wsl(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(SystemExit, match="Use WSL"):
        cli.main()
