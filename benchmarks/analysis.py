"""The analysis and the planner: whether their numbers can be trusted, and their time and memory."""

import gc
import json
import os
import random
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from benchmarks.calibration import against_lme4, error_rates, hear
from benchmarks.inputs import Row
from tests.support.commands import Site, environment, run

RUNS = 10_000
LME4_RUNS = 200  # of each design, since a fit takes up to half a second
TRIALS = 10_000


def measure() -> Iterator[Row]:
    return measured_apart("benchmarks.analysis")


def measured_apart(module: str) -> Iterator[Row]:
    """Django reads its home once, so the work is done by a process of its own, which calls `report`."""
    command, root = [sys.executable, "-m", module], Path(__file__).parents[1]
    done = subprocess.run(command, cwd=root, stdout=subprocess.PIPE, text=True, check=True)
    yield from (tuple(json.loads(line)) for line in done.stdout.splitlines())


def report(work: Callable[[Path], Iterable[Row]]) -> None:
    import django

    os.environ["DJANGO_SETTINGS_MODULE"] = "navstudy.settings"
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(environment(folder))
        django.setup()
        gc.set_threshold(200_000)  # as in every command, the worker included
        for row in work(Path(folder)):
            print(json.dumps(row), flush=True)


def _accuracy() -> Iterator[Row]:
    from navstudy.analysis.power import Scenario, forecast, simulate_power

    yield from (*error_rates(), *hear(), *against_lme4(LME4_RUNS))
    for within, name, size in ((False, "between", 350), (True, "within", 80)):
        yield f"Power with {size}, {name}", f"{simulate_power(Scenario(), within, size, RUNS).power:.1%}", "about 80%"
        yield f"Participants for 80% power, {name}", str(forecast(Scenario(), within).needed), f"about {size}"
    yield "Power at HEAR's size", f"{simulate_power(Scenario(), False, 30, RUNS).power:.1%}", "about 12%"


def large_study(home: Path) -> Any:
    """Five conditions on 200 routes. Trials are stored already scored, since the analysis never reads events."""
    from navcore.formats.scenes import SceneFolder
    from navstudy.kinds.follow.stage import FollowProgress
    from navstudy.management.base import migrate
    from navstudy.models import Participant, Trial
    from navstudy.services.scenes.store import import_scenes
    from navstudy.services.studies.plans import plan_of
    from tests.support import factories

    migrate()
    scene = SceneFolder(factories.write_grid(home / "grid"))["grid"]
    import_scenes([scene])
    walks = [[start] for start in range(len(scene.viewpoints))]
    for _ in range(4):
        walks = [[*walk, step] for walk in walks for step in scene.links[walk[-1]] if step not in walk]
    records = [factories.task_record(n, [scene.viewpoints[at] for at in walk]) for n, walk in enumerate(walks[:200])]
    conditions = [factories.PLAIN, *(factories.SUGGESTIONS | {"name": f"oracle {n}"} for n in range(4))]
    study = factories.make_study(records, conditions=conditions, design="within", routes_per_participant=5)
    plan, chance, trials = plan_of(study), random.Random(0), []
    people = [Participant(study=study, status=Participant.Status.COMPLETED) for _ in range(TRIALS // 5)]
    for slot, person in enumerate(Participant.objects.bulk_create(people)):
        for number, cell in enumerate(plan.design.cells(slot), 1):
            progress = FollowProgress(0, 0.0, ratings={name: chance.randint(1, 5) for name in factories.ANSWERS})
            if cell.condition:
                progress.opened, progress.choices = [0], {"0": chance.randrange(3)}
            scores: dict[str, Any] = {
                name: chance.random() for name in ("nav_error", "path_length", "spl", "ndtw", "sdtw", "cls", "seconds")
            }
            scores |= {"oracle_success": chance.random() < 0.8, "path": records[cell.route]["path"] * 2}
            scores |= {"answered": True, "success": chance.random() < 0.7, "checks": chance.randrange(5)}
            stimulus = plan.routes[cell.condition, cell.route][0]
            trials.append(
                Trial(participant=person, stimulus_id=stimulus, number=number, progress=vars(progress), **scores)
            )
    Trial.objects.bulk_create(trials)
    return study


def _speed(home: Path) -> Iterator[Row]:
    from navstudy.services.accounts import ensure_user, issue_token

    slug, start = large_study(home).slug, time.perf_counter()
    assert json.loads(run("analyze", slug, "--json").stdout)["counts"]["trials"] == TRIALS
    yield f"analyze, {TRIALS:,} trials", f"{time.perf_counter() - start:.2f} s", "under 10 s"
    slowest = "baseline=50&improved=53&participants=2000&routes=200&effect_sd=0.5"
    pages = [
        (f"Analysis page, {TRIALS:,} trials, first after a start", f"studies/{slug}/analysis/", "1 s"),
        (f"Analysis page, {TRIALS:,} trials", f"studies/{slug}/analysis/", "1 s"),
        ("Planner, HEAR's figures", "planner/", "5 s"),
        ("Planner, largest study and pilot", f"planner/?{slowest}&pilot={slug}", "5 s"),
    ]
    with Site("serve", "--no-worker") as site:
        browser = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())
        browser.open(f"{site.url}/sign-in/{issue_token(ensure_user('benchmark', admin=True))}/")
        for what, path, target in pages:
            start = time.perf_counter()
            assert b"<svg" in browser.open(f"{site.url}/{path}").read()
            yield what, f"{time.perf_counter() - start:.2f} s", target
        kilobytes = int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(site.process.pid)]))
        yield "Web process after these pages", f"{kilobytes / 1024:.0f} MB", "under 200 MB"


if __name__ == "__main__":
    report(lambda home: chain(_accuracy(), _speed(home)))
