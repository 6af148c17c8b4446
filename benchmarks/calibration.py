"""How often our tests reject a true null, or with `--lme4 N`, how they compare with lme4 on N studies."""

import argparse
import csv
import os
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from benchmarks.inputs import Row, real_data

if TYPE_CHECKING:
    from navstudy.statistics.sample import Floats, Sample

RUNS = 10_000
SEED = 2027
TARGET = "4 to 6%"
DESIGNS = [(18, 0.0), (18, 1.0), (6, 0.0), (6, 1.5)]  # routes, and the SD over routes of an effect that averages 0


def _study(within: bool, routes: int, participants: int = 30, conditions: int = 2) -> Sample:
    from navstudy.analysis.population import assigned
    from navstudy.services.studies.assignment import Design

    return assigned(Design(routes, conditions, 6, within, 0), participants)


def error_rates() -> Iterator[Row]:
    from navstudy.analysis.outcomes import OUTCOMES
    from navstudy.analysis.population import Population, side_by_side
    from navstudy.statistics.inference import INTERACTION, RATE, Comparison, equivalence_p, means
    from navstudy.statistics.sample import Sample

    random = np.random.default_rng(SEED)

    def rate(what: str, p: Floats) -> Row:
        return what, f"{(p < 0.05).mean():.1%}", TARGET

    for within, name in ((False, "between"), (True, "within")):
        for routes, effect_sd in DESIGNS:
            sample = _study(within, routes)
            for key in ("success", "ndtw", "rating"):
                usual = OUTCOMES[key].population
                # The effect's SD is given for success, and is the same share of the participants' for the others.
                population = replace(usual, effect_sd=effect_sd * usual.participant_sd / Population().participant_sd)
                mean = 0.35 if key == "ndtw" else 0.73
                found = Comparison(sample)(population.draw(sample, [mean, mean], RUNS, random), RATE)
                yield rate(f"False positives, {key}, {name}, {routes} routes, effect SD {effect_sd:g}", found.p)
        sample = _study(within, 18, 60)
        successes = Population().draw(sample, [0.73, 0.73], RUNS, random)
        groups = {"an answer": sample.participant // 2 % 2, "a tag": sample.route % 2}
        for by, group in groups.items():
            four = Sample(sample.participant, sample.route, 2 * group + sample.condition)
            yield rate(f"False interactions with {by}, {name}", Comparison(four, INTERACTION)(successes, RATE).p)
        found = Comparison(sample)(Population().draw(sample, [0.35, 0.65], RUNS, random), RATE)
        yield rate(f"False equivalence at the margin, {name}", equivalence_p(found.value, found.se, found.df, 0.3))
        sample = _study(within, 18, 45, 3)
        sample = sample[sample.condition == 0]
        interval = means(sample, Population().draw(sample, [0.778], RUNS, random), RATE)
        covered = (interval.low <= 0.778) & (interval.high >= 0.778)
        yield f"Coverage of success, {name}", f"{covered.mean():.1%}", "near 95%"
    for routes in (18, 6):
        sample = _study(False, routes, conditions=1)
        wins = OUTCOMES["preference"].population.draw(sample, [0.5], RUNS, random)
        found = Comparison(side_by_side(sample))(np.vstack([1 - wins, wins]), RATE)
        yield rate(f"False positives, preference, {routes} routes", found.p)


def lme4(sample: Sample, outcomes: Floats, within: bool) -> Floats:
    """For each column: the effect, its interval and p, from the model with every slope that the design allows."""
    model = f"y ~ x + (1 + x || route) + {'(1 + x || participant)' if within else '(1 | participant)'}"
    with tempfile.NamedTemporaryFile("w", suffix=".csv") as file:
        table = csv.writer(file)
        table.writerow(["study", "participant", "route", "condition", "y"])
        for study, column in enumerate(outcomes.T):
            table.writerows((study, *row) for row in zip(sample.participant, sample.route, sample.condition, column))  # noqa: B905
        file.flush()
        printed = subprocess.check_output(["Rscript", Path(__file__).with_name("lme4.R"), file.name, model], text=True)
    return np.loadtxt(printed.splitlines(), ndmin=2)


def against_lme4(runs: int) -> Iterator[Row]:
    """Both methods test the same simulated successes."""
    from navstudy.analysis.population import Population
    from navstudy.statistics.inference import RATE, Comparison

    cases = [(False, 18, 0.0, 0.73), (True, 18, 0.0, 0.73), (True, 6, 1.5, 0.73), (True, 18, 0.0, 0.86)]
    for within, routes, effect_sd, improved in cases:
        sample = _study(within, routes)
        successes = Population(effect_sd=effect_sd).draw(sample, [0.73, improved], runs, np.random.default_rng(SEED))
        ours, theirs = Comparison(sample)(successes, RATE).p < 0.05, lme4(sample, successes, within)[:, 3] < 0.05
        what = f"{'False positives' if improved == 0.73 else 'Power'}, {'within' if within else 'between'}"
        found = f"{ours.mean():.1%}, lme4 {theirs.mean():.1%}, same verdict {(ours == theirs).mean():.1%}"
        yield f"{what}, {routes} routes, effect SD {effect_sd:g}, {runs} studies", found, ""


def hear() -> Iterator[Row]:
    from navcore.formats.hear import parse_released_trials
    from navcore.formats.records import read_json
    from navstudy.statistics.inference import Bounds, Comparison
    from navstudy.statistics.sample import Sample

    released = parse_released_trials(read_json(real_data() / "hear/human_study.json"))
    trials = [trial for trial in released if trial.condition in ("HEAR", "No communication") and trial.ratings]
    labels: list[Any] = [
        [t.worker for t in trials],
        [t.task.path_id for t in trials],
        [t.condition == "HEAR" for t in trials],
    ]
    sample = Sample(*(np.unique(column, return_inverse=True)[1] for column in labels))
    values = [
        t.published | t.ratings | {"first check": t.published["success"] and (t.checks or 0) <= 1} for t in trials
    ]
    keys = ["success", "first check", "nav_error", "ndtw", "easy"]
    outcomes = np.array([[row[key] for key in keys] for row in values], dtype=float)
    found = Comparison(sample)(outcomes, Bounds())
    ours = np.column_stack([found.value, found.low, found.high, found.p])
    for key, *both in zip(keys, ours, lme4(sample, outcomes, within=False), strict=True):
        written = ("{:+.3f} [{:.3f}, {:.3f}], p {:.3f}".format(*numbers) for numbers in both)
        yield f"HEAR − No communication, {key}", "; lme4 ".join(written), ""


if __name__ == "__main__":
    import django

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lme4", type=int, default=0, metavar="N")
    runs = parser.parse_args().lme4
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(DJANGO_SETTINGS_MODULE="navstudy.settings", NAVSTUDY_HOME=home)
        django.setup()
        for what, found, _ in (*hear(), *against_lme4(runs)) if runs else error_rates():
            print(f"{what}: {found}", flush=True)
