"""What a pilot says about the study that will follow it."""

from dataclasses import dataclass

import numpy as np

from navcore.errors import InputError
from navstudy.analysis.outcomes import Outcome
from navstudy.analysis.population import Population, logistic, normal_quadrature
from navstudy.models import Study
from navstudy.services.export import Selection
from navstudy.services.export.observations import observe
from navstudy.statistics.measures import Measure
from navstudy.statistics.sample import Floats, Sample

LARGEST_SD = 5.0
MOST_PRECISION = 100.0
CONDITION_SD = 10.0  # so wide that it only keeps a condition without failures finite
MOST_SWEEPS = 200
FEWEST = 5  # participants, routes, and trials on each side of the mean


@dataclass(frozen=True)
class Pilot:
    population: Population
    measure: Measure
    participants: int
    routes: int
    mean: str  # as the analysis writes it
    minutes_per_route: float | None  # the median


def read_pilot(study: Study, outcome: Outcome) -> Pilot:
    """From the study's first measure of the outcome's sort."""
    observed = observe(Selection(study))
    measure = next((measure for measure in observed.measures if measure.key.startswith(outcome.prefix)), None)
    if measure is None:
        raise InputError(f"it does not measure {outcome.noun}")
    observed = observed[~np.isnan(observed.column(measure))]
    sample, values = observed.sample, observed.column(measure)
    if outcome.side_by_side:  # each trial has two rows; keep that of the earlier source, and label it by the pair
        pairs = sample.condition.reshape(-1, 2)
        rows = 2 * np.arange(len(pairs)) + pairs.argmin(axis=1)
        labels = np.unique(np.sort(pairs), axis=0, return_inverse=True)[1].ravel()
        sample, values = Sample(sample.participant[rows], sample.route[rows], labels), values[rows]
    population = fit_population(sample, (values - measure.low) / (measure.high - measure.low))
    timed = [trial["seconds"] for trial in observed.trials if trial["seconds"] is not None]
    minutes, mean = float(np.median(timed)) / 60 if timed else None, measure.write(values.mean()) + measure.unit
    return Pilot(population, measure, len(sample.participants), len(sample.routes), mean, minutes)


def fit_population(sample: Sample, shares: Floats) -> Population:
    """A logistic model with crossed random effects, fitted by Gaussian variational approximation.

    Each effect has a normal posterior. A sweep takes a Newton step for the conditions, the participants and the routes
    in turn, and sets the spread of the last two to that of their posteriors. Unless every share is 0 or 1, it then sets
    the precision from the residuals, as a quasi-binomial model does.
    """
    middle = shares.mean() if len(shares) else 0
    high, low = int((shares > middle).sum()), int((shares < middle).sum())
    if min(len(sample.participants), len(sample.routes), high, low) < FEWEST:
        raise InputError(f"a pilot needs at least {FEWEST} each of participants, routes, high results and low results")
    if len(sample.cells) in (len(sample.participants), len(sample.routes)):
        raise InputError("a pilot needs participants who walked several routes, and routes that several people walked")
    factors, spreads = (sample.conditions, sample.participants, sample.routes), np.array([CONDITION_SD, 1.0, 1.0])
    centres, variances = ([np.zeros((len(factor), 1)) for factor in factors] for _ in range(2))
    (nodes, mass), precision, binary = normal_quadrature(9), 1.0, np.isin(shares, (0, 1)).all()
    for _ in range(MOST_SWEEPS):
        before = spreads.copy()
        for n, factor in enumerate(factors):
            centre, variance = (
                sum(part[f.codes] for part, f in zip(parts, factors, strict=True)) for parts in (centres, variances)
            )
            chances = logistic(centre + np.sqrt(variance) * nodes)  # (trials, nodes)
            residuals, noise = shares[:, None] - chances @ mass[:, None], (chances * (1 - chances)) @ mass[:, None]
            slope = precision * factor.totals(residuals) - centres[n] / spreads[n] ** 2
            posterior = 1 / (precision * factor.totals(noise) + 1 / spreads[n] ** 2)
            centres[n] += (slope * posterior).clip(-1, 1)
            if n:
                variances[n] = posterior
                spreads[n] = min(LARGEST_SD, np.sqrt(np.mean(centres[n] ** 2 + posterior)))
        if not binary:
            precision = float(np.clip(noise.sum() / ((shares[:, None] - chances) ** 2 @ mass).sum(), 1, MOST_PRECISION))
        if np.abs(spreads - before).max() < 2e-4:
            break
    participant_sd, route_sd = spreads[1:].round(2).tolist()
    return Population(participant_sd, route_sd, precision=round(precision, 2))
