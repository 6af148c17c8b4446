"""Power and cost of a study that has not been run: the real assignment and the real test, on simulated results."""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from statistics import NormalDist

import numpy as np

from navstudy.analysis.population import Population, assigned, side_by_side
from navstudy.services.studies.assignment import Design
from navstudy.statistics.inference import ALPHA, RATE, Comparison

TARGET = 0.8
MOST_PARTICIPANTS = 2000
MOST_TRIALS = 12_000  # in one simulated study, over all of its conditions
TRIALS_PER_POINT = 1_200_000  # over all the simulated studies of one size
TRIALS_AT_ONCE = 60_000  # bounds memory, and stays in the processor's cache
MOST_RUNS = 2000


@dataclass(frozen=True)
class Scenario:
    """One contrast of interest, between two of the study's conditions."""

    baseline: float = 0.689
    improved: float = 0.778
    participants: int = 30  # in all
    conditions: int = 2
    routes: int = 18
    routes_each: int = 6
    population: Population = Population()  # noqa: RUF009 (it is frozen)
    seed: int = 0
    side_by_side: bool = False  # each trial compares two sources, and the better one wins at the rate `improved`

    @property
    def alpha(self) -> float:
        """Holm's strictest step: what the contrast must pass if no other pair of conditions has a smaller p."""
        return ALPHA / math.comb(self.conditions, 2)

    @property
    def most_participants(self) -> int:
        return min(MOST_PARTICIPANTS, MOST_TRIALS // self.routes_each) // self.conditions * self.conditions


@dataclass(frozen=True)
class Power:
    participants: int
    power: float
    runs: int

    @property
    def margin(self) -> float:
        """Half the width of a 95% interval for the simulation's own error."""
        share = (self.power * self.runs + 2) / (self.runs + 4)
        return 1.96 * math.sqrt(share * (1 - share) / (self.runs + 4))


@dataclass(frozen=True)
class Forecast:
    planned: Power  # with the scenario's participants
    curve: tuple[Power, ...]
    needed: int | None  # participants for the target; None if the largest study that can be simulated falls short


@dataclass(frozen=True)
class Prices:
    minutes_per_route: float = 2.5
    other_minutes: float = 5.0  # consent, practice, the check task and the debrief
    hourly_pay: float = 12.0
    fee: float = 1 / 3  # the platform's, as a share of pay

    def minutes(self, routes_each: int) -> float:
        return self.other_minutes + routes_each * self.minutes_per_route

    def cost(self, participants: int, routes_each: int) -> float:
        return participants * self.minutes(routes_each) / 60 * self.hourly_pay * (1 + self.fee)


def simulate_power(scenario: Scenario, within: bool, participants: int, runs: int | None = None) -> Power:
    """The share of simulated studies in which the contrast is significant, in either direction."""
    conditions = 1 if scenario.side_by_side else scenario.conditions
    sample = assigned(Design(scenario.routes, conditions, scenario.routes_each, within, scenario.seed), participants)
    sample = sample[sample.condition < 2]
    analysed = side_by_side(sample) if scenario.side_by_side else sample
    runs = runs or min(MOST_RUNS, TRIALS_PER_POINT // len(analysed))
    compare, random = Comparison(analysed), np.random.default_rng([scenario.seed, participants, within])
    step, rates, hits = max(1, TRIALS_AT_ONCE // len(analysed)), (scenario.baseline, scenario.improved)[-conditions:], 0
    for done in range(0, runs, step):
        shares = scenario.population.draw(sample, rates, min(step, runs - done), random)
        shares = np.vstack([1 - shares, shares]) if scenario.side_by_side else shares
        hits += int((compare(shares, RATE).p < scenario.alpha).sum())
    return Power(participants, hits / runs, runs)


@lru_cache(maxsize=64)
def forecast(scenario: Scenario, within: bool) -> Forecast:
    """Doubles the study until its power is safely past the target, then looks again where the curve crosses it."""
    size, curve = 2 * scenario.conditions, []
    while True:
        curve.append(simulate_power(scenario, within, size))
        if size >= scenario.most_participants or curve[-1].power > TARGET + 0.05:
            break
        size = min(scenario.most_participants, size * (2 if curve[-1].power > 0.2 else 4))
    needed = _crossing(curve, scenario.conditions)
    if needed and all(point.participants != needed for point in curve):
        curve = sorted([*curve, simulate_power(scenario, within, needed)], key=lambda point: point.participants)
        needed = _crossing(curve, scenario.conditions)
    return Forecast(simulate_power(scenario, within, scenario.participants), tuple(curve), needed)


def _crossing(curve: list[Power], block: int) -> int | None:
    """In whole blocks. Power's normal quantile is nearly a straight line in the square root of the size."""
    if curve[0].power >= TARGET:
        return curve[0].participants
    for before, after in pairwise(curve):
        if after.power >= TARGET:
            low, goal, high = (
                NormalDist().inv_cdf(min(0.999, max(0.001, p))) for p in (before.power, TARGET, after.power)
            )
            root = np.interp(goal, [low, high], np.sqrt([before.participants, after.participants]))
            return math.ceil(root**2 / block - 1e-9) * block
    return None
