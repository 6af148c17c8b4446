"""The export of 10,000 trials with logs of the size that people make."""

import random
import resource
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.analysis import TRIALS, large_study, measured_apart, report
from benchmarks.inputs import Row
from tests.support.commands import MANAGE

LOOKS, SAMPLES, MOVES = 75, 8, 10  # in a trial: 600 samples, in events of 8


def measure() -> Iterator[Row]:
    return measured_apart("benchmarks.export")


def add_logs(study: Any) -> None:
    from django.db import transaction
    from django.utils import timezone

    from navstudy.models import Trial
    from navstudy.services.trials.event_store import EventRow, append_events

    chance = random.Random(0)

    def samples(start: int) -> list[list[float]]:
        angles = ((chance.uniform(0, 6.28), chance.uniform(-0.4, 0.4)) for _ in range(SAMPLES))
        return [
            [start + 200 * n + chance.randrange(9), round(h, 3), round(e, 3), 1.65] for n, (h, e) in enumerate(angles)
        ]

    def log() -> list[tuple[str, dict[str, Any]]]:
        events: list[tuple[str, dict[str, Any]]] = [("look", {"samples": samples(1800 * n)}) for n in range(LOOKS)]
        for n in range(MOVES):
            events.insert(8 * n + 5, ("move", {"to": f"at-{n % 4}-1"}))
        ending: list[Any] = [
            ("check", {"reached": True}),
            ("stop", {}),
            ("rate", {"answers": {"easy": 4, "confident": 5}}),
        ]
        return [("show", {"width": 900, "height": 660, "fov": 1.65}), *events, *ending]

    logs, now = [log() for _ in range(50)], timezone.now()  # more than a compressor's window holds
    with transaction.atomic():
        for trial in Trial.objects.filter(participant__study=study):
            events = logs[trial.id % len(logs)]
            append_events([EventRow(trial.id, n, kind, 1500 * n, data) for n, (kind, data) in enumerate(events)], now)
            Trial.objects.filter(id=trial.id).update(progress=trial.progress | {"seq": len(events)}, started_at=now)


def _speed(home: Path) -> Iterator[Row]:
    from navstudy.services.export import Selection, write_archive

    add_logs(study := large_study(home))
    for what, logs, target in (("results", False, "2 s"), ("everything", True, "20 s")):
        start = time.perf_counter(), time.process_time()
        write_archive(Selection(study, logs=logs), home / "export.zip")
        took = f"{time.perf_counter() - start[0]:.1f} s, {time.process_time() - start[1]:.1f} CPU-s"
        size = (home / "export.zip").stat().st_size / 1e6
        yield f"Archive of {what}, {TRIALS:,} trials, as the worker makes it", f"{took}, {size:.0f} MB", target
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run([*MANAGE, "export", study.slug, "--out", home / "out", *["--no-logs"] * (not logs)], check=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        yield f"`export` of {what}, {TRIALS:,} trials", f"{seconds:.1f} CPU-s", target


if __name__ == "__main__":
    report(_speed)
