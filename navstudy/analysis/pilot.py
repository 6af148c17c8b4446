"""What a pilot says about the study that will follow it."""

from dataclasses import dataclass

import numpy as np

from navcore.errors import InputError
from navstudy.analysis.observations import observe
from navstudy.analysis.population import Population, logistic, normal_quadrature
from navstudy.kinds.follow.measures import SECONDS, SUCCESS
from navstudy.models import Study
from navstudy.services.export import Selection
from navstudy.statistics.sample import Floats, Sample

LARGEST_SD = 5.0
CONDITION_SD = 10.0  # so wide that it only keeps a condition without failures finite
MOST_SWEEPS = 200
FEWEST = 5  # participants, routes, successes and failures


@dataclass(frozen=True)
class Pilot:
    population: Population
    participants: int
    routes: int
    success: float
    minutes_per_route: float | None  # the median time spent walking


def read_pilot(study: Study) -> Pilot:
    observed = observe(Selection(study))
    sample, success, seconds = observed.sample, observed.column(SUCCESS), observed.column(SECONDS)
    population, timed = fit_population(sample, success), seconds[~np.isnan(seconds)]
    minutes = float(np.median(timed)) / 60 if len(timed) else None
    return Pilot(population, len(sample.participants), len(sample.routes), float(success.mean()), minutes)


def fit_population(sample: Sample, success: Floats) -> Population:
    """A logistic model with crossed random effects, fitted by Gaussian variational approximation.

    Each effect has a normal posterior. A sweep takes a Newton step for the conditions, the participants and the routes
    in turn, and sets the spread of the last two to that of their posteriors.
    """
    if min(len(sample.participants), len(sample.routes), success.sum(), (1 - success).sum()) < FEWEST:
        raise InputError(f"a pilot needs at least {FEWEST} each of participants, routes, successes and failures")
    if len(sample.cells) in (len(sample.participants), len(sample.routes)):
        raise InputError("a pilot needs participants who walked several routes, and routes that several people walked")
    factors, spreads = (sample.conditions, sample.participants, sample.routes), np.array([CONDITION_SD, 1.0, 1.0])
    centres, variances = ([np.zeros((len(factor), 1)) for factor in factors] for _ in range(2))
    nodes, mass = normal_quadrature(9)
    for _ in range(MOST_SWEEPS):
        before = spreads.copy()
        for n, factor in enumerate(factors):
            centre, variance = (
                sum(part[f.codes] for part, f in zip(parts, factors, strict=True)) for parts in (centres, variances)
            )
            chances = logistic(centre + np.sqrt(variance) * nodes)  # (trials, nodes)
            slope = factor.totals(success[:, None] - chances @ mass[:, None]) - centres[n] / spreads[n] ** 2
            posterior = 1 / (factor.totals((chances * (1 - chances)) @ mass[:, None]) + 1 / spreads[n] ** 2)
            centres[n] += (slope * posterior).clip(-1, 1)
            if n:
                variances[n] = posterior
                spreads[n] = min(LARGEST_SD, np.sqrt(np.mean(centres[n] ** 2 + posterior)))
        if np.abs(spreads - before).max() < 2e-4:
            break
    return Population(*spreads[1:].round(2).tolist())
