"""Runs the web server, with a thread that keeps a worker alive and tells the terminal about jobs and problems."""

import gc
import logging
import resource
import socket
import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from django.conf import settings
from django.contrib.auth.models import User
from django.db import Error, connection

from navcore.errors import InputError
from navstudy.management.desk import Desk, start_child
from navstudy.models import Job
from navstudy.services import health, jobs
from navstudy.services.accounts import issue_token
from navstudy.services.export.deliveries import discard_old_exports

log = logging.getLogger(__name__)

DEFAULT_PORT = 8000
MAX_MESSAGE_BYTES = 64 * 1024


def site_url(port: int = DEFAULT_PORT) -> str:
    return settings.PUBLIC_URL or f"http://127.0.0.1:{port}"


def sign_in_url(user: User, port: int) -> str:
    return f"{site_url(port)}/sign-in/{issue_token(user)}/"


def listen(host: str, port: int) -> socket.socket:
    """Bound before any link is printed, so that a link never leads nowhere."""
    if not (settings.ASSETS / "static/dist/walk.js").is_file():
        raise InputError("the browser's code has not been built; run `make install`")
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except (OSError, OverflowError) as error:
        raise InputError(f"cannot listen on {host} port {port} ({error}); choose another with --port") from None


def run_site(listener: socket.socket, say: Callable[[str], None], *, with_worker: bool) -> None:
    import uvicorn

    from navstudy.asgi import application, tiles
    from navstudy.web.participant.tile_protocol import TileProtocol

    gc.freeze()
    # Young collections are small, so that each takes a few milliseconds. Full ones, which take 0.15 s, are rare.
    gc.set_threshold(5000, 1, 100)
    _allow_many_sockets()
    health.start()
    desk = Desk(application)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    over = threading.Event()
    supervisor = threading.Thread(target=_supervise, args=[over, say, with_worker], daemon=True)
    supervisor.start()
    config = uvicorn.Config(
        desk,
        http=partial(TileProtocol, tiles),  # type: ignore[arg-type]
        lifespan="off",
        log_config=None,
        access_log=False,  # personal links are secrets
        server_header=False,
        ws_max_size=MAX_MESSAGE_BYTES,
        ws_per_message_deflate=False,  # a compressor for each socket costs more memory than the messages it saves
        timeout_keep_alive=30,
        timeout_graceful_shutdown=3,
    )
    try:
        uvicorn.Server(config).run([listener])
    finally:
        over.set()
        desk.close()
        supervisor.join(5)


def _allow_many_sockets() -> None:
    """A participant holds up to seven, and shells often allow only 256 or 1,024 open files."""
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    for wanted in (65_536, 24_576, 10_240):  # macOS refuses more than its own ceiling, whatever `most` says
        with suppress(ValueError, OSError):
            limit = wanted if most == resource.RLIM_INFINITY else min(wanted, most)
            return resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, limit), most))


def _supervise(over: threading.Event, say: Callable[[str], None], with_worker: bool) -> None:
    worker: subprocess.Popen[bytes] | None = None
    told: dict[int, str] = {}
    problems: list[health.Problem] = []
    while not over.is_set():
        if with_worker and (worker is None or worker.poll() is not None):
            worker = start_child()
        problems = _log_changes(problems)
        try:
            jobs.requeue_silent()
            discard_old_exports()
            _tell(told, say)
        except Error:
            connection.close()
        over.wait(2)
    if worker:
        worker.kill()
        worker.wait()


def _log_changes(before: list[health.Problem]) -> list[health.Problem]:
    """Each problem is logged when it begins and when it ends."""
    now = health.problems()
    for problem in now:
        if problem not in before:
            log.error(problem.text)
    for problem in before:
        if problem not in now:
            log.warning("No longer a problem: %s", problem.code)
    return now


def _tell(told: dict[int, str], say: Callable[[str], None]) -> None:
    for job in Job.objects.filter(status__in=jobs.PENDING) | Job.objects.filter(id__in=told):
        count = f" {job.done}/{job.total}" if job.total else ""
        state = f"{job.stage}{count}" if job.pending else f"{job.status}. {job.error}".strip()
        if state != told.get(job.id):
            say(f"{job.get_kind_display()}: {state}")
        told[job.id] = state
        if not job.pending:
            del told[job.id]
