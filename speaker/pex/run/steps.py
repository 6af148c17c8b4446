"""Does the steps in order, and keeps their times."""

import time

from navcore.errors import InputError
from speaker.pex.run.explaining import evaluate, sample
from speaker.pex.run.folder import Run, write_json
from speaker.pex.run.learning import finetune
from speaker.pex.run.preferences import train
from speaker.pex.run.settings import STEPS
from speaker.pex.run.students import simulate

_WORK = {work.__name__: work for work in (finetune, sample, train, evaluate, simulate)}


def do(run: Run, step: str) -> None:
    """Does what is left of a step, which may be nothing."""
    for earlier in list(STEPS)[: list(STEPS).index(step)]:
        if not run.is_done(earlier):
            raise InputError(f"{run.folder}: {step} needs the files of {earlier}; run `pex {earlier}` first")
    if not run.is_done(step):
        wall, processor = time.monotonic(), time.process_time()
        _WORK[step](run)
        times = {"wall_seconds": time.monotonic() - wall, "cpu_seconds": time.process_time() - processor}
        write_json(run.folder / step / "done.json", times)
