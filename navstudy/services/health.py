"""What is wrong with the installation, for the monitor, the health check and the log.

Processes tell each other how they are through the times of empty files in the home, which can be set on a full disk
and without the database.
"""

import os
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass

from django.conf import settings
from django.db import Error, connection

from navcore.tiles import tile_names
from navstudy.models import Scene, Study
from navstudy.services.caching import Recent

STARTED, WORKER_ALIVE, NOT_SAVING = "started", "worker-alive", "not-saving"
WORKER_SILENCE_SECONDS = 30
FAILURE_SECONDS = 15  # browsers that cannot save try again more often than this
FULL_BYTES, LOW_BYTES = 8 << 20, 500 << 20


@dataclass(frozen=True)
class Problem:
    code: str  # all that the public health check says
    text: str
    stops_saving: bool = False
    stops_jobs: bool = False


DATABASE = Problem("database", "The database cannot be reached, so nothing is saved and nobody can join.", True)
UNSAVED = Problem(
    "not saving",
    "The database is refusing to save, so nobody can join. Browsers keep their events and send them again.",
    True,
)
DISK_FULL = Problem("disk full", "The disk is full, so nobody can join. Free some space in the home's disk.", True)
DISK_LOW = Problem("disk low", "The home's disk has less than 500 MB free.")
NO_WORKER = Problem(
    "no worker", "No worker is running, so jobs wait and Prolific's statuses are not fetched.", stops_jobs=True
)
NO_BROKER = Problem(
    "no broker", "Redis cannot be reached, so jobs wait. Participants are not affected.", stops_jobs=True
)


def start() -> None:
    """A worker is given time to start before it is missed."""
    for name in (WORKER_ALIVE, NOT_SAVING):
        if not (settings.HOME / "health" / name).exists():
            mark(name, 0)
    mark(STARTED)


def mark(name: str, when: float | None = None) -> None:
    with suppress(OSError):
        (path := settings.HOME / "health" / name).parent.mkdir(exist_ok=True)
        path.touch()
        if when is not None:
            os.utime(path, (when, when))


def _age(name: str) -> float:
    try:
        return time.time() - (settings.HOME / "health" / name).stat().st_mtime
    except OSError:
        return float("inf")


def problems(study: Study | None = None) -> list[Problem]:
    """The installation's, with the lost images of one study or of all that are open."""
    found = _storage_problems()
    if min(_age(STARTED), _age(WORKER_ALIVE)) > WORKER_SILENCE_SECONDS and _age(STARTED) < float("inf"):
        found.append(NO_WORKER)
    if settings.REDIS_URL and not _broker_answers(settings.REDIS_URL):
        found.append(NO_BROKER)
    try:
        return found + lost_images(study)
    except Error:
        connection.close()
        return [DATABASE, *found]


def lost_images(study: Study | None = None) -> list[Problem]:
    """Of one study, or of all that are open."""
    studies = [study.id] if study else Study.objects.filter(status=Study.Status.OPEN).values_list("id", flat=True)
    return list(dict.fromkeys(problem for pk in studies for problem in _lost_images(pk)))


def stopping_joins(study: Study) -> list[Problem]:
    """Someone who would not be saved, or would meet a hole in a panorama, is better asked to come back."""
    return [problem for problem in _storage_problems() if problem.stops_saving] + lost_images(study)


def _storage_problems() -> list[Problem]:
    free = shutil.disk_usage(settings.HOME).free
    if free < FULL_BYTES and connection.vendor == "sqlite":
        return [DISK_FULL]
    return [UNSAVED] * (_age(NOT_SAVING) < FAILURE_SECONDS) + [DISK_LOW] * (free < LOW_BYTES)


def _ping(url: str) -> bool:
    import redis

    try:
        with redis.Redis.from_url(url, socket_timeout=1, socket_connect_timeout=1) as broker:
            return bool(broker.ping())
    except redis.RedisError, OSError:
        return False


def _find_lost_images(study_id: int) -> list[Problem]:
    found = []
    scenes = Scene.objects.filter(id__in=Scene.objects.filter(tasks__task_set__uses__study=study_id))
    for name, panoramas in scenes.order_by("name").values_list("name", "panoramas"):
        if lost := [at for at, (folder, grid) in panoramas.items() if not _is_whole(folder, grid)]:
            text = f"Scene {name} has lost images, as at viewpoint {lost[0]}, so nobody can join its studies."
            found.append(Problem("missing tiles", f"{text} Import the scene again to repair it."))
    return found


_whole_at: dict[str, int] = {}  # a folder's time changes when a file leaves it, so only then is it listed again


def _is_whole(folder: str, grid: int) -> bool:
    path = f"{settings.PANORAMA_ROOT}/{folder}"
    try:
        changed = os.stat(path).st_mtime_ns  # noqa: PTH116 (pathlib takes longer than the call)
        if _whole_at.get(path) != changed and {"preview.webp", *tile_names(grid)} <= set(os.listdir(path)):  # noqa: PTH208
            _whole_at[path] = changed
    except OSError:
        return False
    return _whole_at.get(path) == changed


_broker_answers, _lost_images = Recent(_ping, 5), Recent(_find_lost_images, 5)
