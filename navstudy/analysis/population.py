"""A model of success: participants and routes each shift its log-odds by a normal amount."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from navstudy.services.studies.assignment import Design
from navstudy.statistics.sample import Floats, Sample


@dataclass(frozen=True)
class Population:
    """Standard deviations in log-odds. The defaults are those of HEAR's released trials."""

    participant_sd: float = 2.3
    route_sd: float = 1.0
    effect_sd: float = 0.0  # of the difference between two conditions, from route to route

    @lru_cache(maxsize=16)  # noqa: B019 (a population is three numbers)
    def intercept(self, rate: float) -> float:
        """The log-odds at which success, averaged over participants and routes, has this rate."""
        spread = np.sqrt(self.participant_sd**2 + self.route_sd**2 + self.effect_sd**2 / 2)
        (nodes, mass), low, high = normal_quadrature(101), -60.0, 60.0
        while high - low > 1e-6:
            middle = (low + high) / 2
            low, high = (middle, high) if mass @ logistic(middle + spread * nodes) < rate else (low, middle)
        return low

    def shifts(self, sample: Sample, runs: int, random: np.random.Generator) -> Floats:
        """Each trial's shift in log-odds, with new participants and routes in each column."""
        parts = [(sample.participants, self.participant_sd), (sample.routes, self.route_sd)]
        if self.effect_sd:
            parts.append((sample.routes.crossed(sample.conditions), self.effect_sd / np.sqrt(2)))
        return np.asarray(sum(random.normal(0, sd, (len(group), runs))[group.codes] for group, sd in parts))

    def successes(self, sample: Sample, rates: Sequence[float], runs: int, random: np.random.Generator) -> Floats:
        """`rates` has the true rate of each condition."""
        log_odds = np.array([self.intercept(rate) for rate in rates])[sample.condition, None]
        chances = logistic(log_odds + self.shifts(sample, runs, random))
        return (random.random(chances.shape) < chances).astype(np.float64)


def assigned(design: Design, participants: int) -> Sample:
    """The trials that a study of this design gives its first participants."""
    rows = [(slot, cell.route, cell.condition) for slot in range(participants) for cell in design.cells(slot)]
    return Sample(*np.array(rows).T)


def logistic(log_odds: Floats) -> Floats:
    return np.reciprocal(1 + np.exp(-log_odds))


def normal_quadrature(count: int) -> tuple[Floats, Floats]:
    """Nodes and their masses, which average a smooth function over a standard normal."""
    nodes, density = np.polynomial.hermite_e.hermegauss(count)
    return nodes, density / density.sum()
