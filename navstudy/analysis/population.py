"""A model of results: participants and routes each shift a trial's log-odds by a normal amount.

Every result is a share from 0 to 1: a success, a preference, nDTW, or a rating's place on its scale.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from navstudy.services.studies.assignment import Design
from navstudy.statistics.sample import Floats, Sample


@dataclass(frozen=True)
class Population:
    """Standard deviations in log-odds. The defaults are those of success in HEAR's released trials."""

    participant_sd: float = 2.3
    route_sd: float = 1.0
    effect_sd: float = 0.0  # of the difference between two conditions, from route to route
    # A trial whose mean is p has the variance p (1 - p) / precision. At 1 it is 0 or 1, and above that it is a beta.
    precision: float = 1.0

    @lru_cache(maxsize=16)  # noqa: B019 (a population is four numbers)
    def intercept(self, rate: float) -> float:
        """The log-odds at which the share, averaged over participants and routes, has this mean."""
        from scipy.optimize import brentq

        spread = np.sqrt(self.participant_sd**2 + self.route_sd**2 + self.effect_sd**2 / 2)
        nodes, mass = normal_quadrature(101)
        return float(brentq(lambda middle: mass @ logistic(middle + spread * nodes) - rate, -60, 60))

    def shifts(self, sample: Sample, runs: int, random: np.random.Generator) -> Floats:
        """Each trial's shift in log-odds, with new participants and routes in each column."""
        parts = [(sample.participants, self.participant_sd), (sample.routes, self.route_sd)]
        if self.effect_sd:
            parts.append((sample.routes.crossed(sample.conditions), self.effect_sd / np.sqrt(2)))
        return np.asarray(sum(random.normal(0, sd, (len(group), runs))[group.codes] for group, sd in parts))

    def draw(self, sample: Sample, rates: Sequence[float], runs: int, random: np.random.Generator) -> Floats:
        """`rates` has the true mean of each condition."""
        log_odds = np.array([self.intercept(rate) for rate in rates])[sample.condition, None]
        means = logistic(log_odds + self.shifts(sample, runs, random))
        if self.precision <= 1:
            return (random.random(means.shape) < means).astype(np.float64)
        means = means.clip(1e-9, 1 - 1e-9)
        return random.beta(means * (self.precision - 1), (1 - means) * (self.precision - 1))


def assigned(design: Design, participants: int) -> Sample:
    """The trials that a study of this design gives its first participants."""
    rows = [(slot, cell.route, cell.condition) for slot in range(participants) for cell in design.cells(slot)]
    return Sample(*np.array(rows).T)


def side_by_side(sample: Sample) -> Sample:
    """Trials that compare two sources, as the analysis has them: the first source's rows, then the second's."""
    return Sample(np.tile(sample.participant, 2), np.tile(sample.route, 2), np.repeat([0, 1], len(sample)))


def logistic(log_odds: Floats) -> Floats:
    from scipy.special import expit

    return np.asarray(expit(log_odds))


def normal_quadrature(count: int) -> tuple[Floats, Floats]:
    """Nodes and their masses, which average a smooth function over a standard normal."""
    nodes, density = np.polynomial.hermite_e.hermegauss(count)
    return nodes, density / density.sum()
