"""What the jobs that run models have in common."""

import time
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING

from django.conf import settings

from navcore.errors import InputError
from navstudy.models import Job
from navstudy.services import jobs

if TYPE_CHECKING:
    from detector import Detector

EMBEDDINGS = settings.HOME / "embeddings"


def has_models() -> bool:
    return all(map(find_spec, ("torch", "open_clip", "transformers")))


def require_models(what: str) -> None:
    if not has_models():
        raise InputError(f"{what} needs torch and its companions. Install navstudy with its `models` extra.")


@cache
def load_detector() -> "Detector":
    from detector import Detector

    return Detector.load(settings.DETECTOR_MODEL, cache=EMBEDDINGS)


def reporter(job: Job) -> Callable[[str, int, int], None]:
    """A progress callback that writes to the job's row at most twice a second."""
    reported = 0.0

    def progress(stage: str, done: int, total: int) -> None:
        nonlocal reported
        if done == total or time.monotonic() > reported + 0.5:
            reported = time.monotonic()
            jobs.report(job, stage=stage[:1].upper() + stage[1:], done=done, total=total)

    return progress
