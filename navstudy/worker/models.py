"""What the jobs that run models have in common."""

import hashlib
import time
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from django.conf import settings

from navcore.errors import InputError, some_of
from navmodels import plugins
from navmodels.files import write_whole
from navmodels.protocols import Options, Role
from navstudy.backends import OurDetector, OurListeners, OurSpeaker
from navstudy.models import Job, RegisteredModel
from navstudy.services import catalogue, jobs
from navstudy.services.tasks.sources import detector_fingerprint

EMBEDDINGS = settings.HOME / "embeddings"
OURS: dict[Role, Callable[[Options], Any]] = {"detector": OurDetector, "speaker": OurSpeaker, "listener": OurListeners}


def load_detector() -> OurDetector:
    """The site's own. It is loaded again if its weights have been replaced."""
    return _detector(detector_fingerprint())


@lru_cache(maxsize=1)
def _detector(fingerprint: str) -> OurDetector:
    return OurDetector(Options(settings.DETECTOR_MODEL, EMBEDDINGS))


def load_model(role: Role, choice: str, prompt: str = "", seed: int = 0, audience: str | None = None) -> Any:
    """`choice` is as in services.catalogue."""
    if (row := catalogue.chosen_row(choice)) is None:
        return plugins.load(role, choice.removeprefix("package:"), Options(None, EMBEDDINGS, seed, audience))
    if row.kind == RegisteredModel.Kind.ENDPOINT:
        return catalogue.endpoint_model(row, role, prompt, seed=seed)
    return OURS[role](Options(checkpoint_folder(row), EMBEDDINGS, seed, audience))


def checkpoint_folder(row: RegisteredModel) -> str:
    """Our models load from a folder, so the uploaded weights are written to one."""
    weights = bytes(row.weights)
    folder = settings.HOME / "checkpoints" / hashlib.sha256(weights).hexdigest()[:20]
    write_whole(folder / catalogue.CHECKPOINT_FILES[RegisteredModel.Kind(row.kind)], weights)
    return str(folder)


def reporter(job: Job) -> Callable[[str, int, int], None]:
    """A progress callback that writes to the job's row at most twice a second."""
    reported = 0.0

    def progress(stage: str, done: int, total: int) -> None:
        nonlocal reported
        if done == total or time.monotonic() > reported + 0.5:
            reported = time.monotonic()
            jobs.report(job, stage=stage[:1].upper() + stage[1:], done=done, total=total)

    return progress


def failure_remark(causes: dict[str, str], total: int) -> str:
    """For a job that goes on without these tasks. With none left, the job fails."""
    if not causes:
        return ""
    remark = f"No result for {some_of(list(causes))}: {next(iter(causes.values()))}"
    if len(causes) == total:
        raise InputError(remark)
    return remark
