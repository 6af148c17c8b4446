"""The sorts of result that the planner can simulate, with the figures that it begins from."""

from dataclasses import dataclass

from navstudy.analysis.population import Population


@dataclass(frozen=True)
class Outcome:
    name: str
    noun: str
    prefix: str  # of the keys of such measures
    labels: tuple[str, str]  # of the two means
    means: tuple[float, float]  # as they are typed, from `low` to `high`
    low: float
    high: float | None  # None is the top of a rating scale, which is asked for
    population: Population
    source: str  # of the population's figures
    side_by_side: bool = False  # each trial shows both conditions


FITTED = "fitted to HEAR's trials"
OUTCOMES = {
    "success": Outcome(
        "Success",
        "success",
        "success",
        ("Baseline success, %", "Improved success, %"),
        (68.9, 77.8),
        0,
        100,
        Population(),
        FITTED,
    ),
    "ndtw": Outcome(
        "nDTW",
        "nDTW",
        "ndtw",
        ("Baseline nDTW", "Improved nDTW"),
        (0.35, 0.4),
        0,
        1,
        Population(0.6, 0.7, precision=2.1),
        FITTED,
    ),
    "rating": Outcome(
        "A rating",
        "ratings",
        "rating_",
        ("Baseline rating", "Improved rating"),
        (3.7, 4.0),
        1,
        None,
        Population(0.9, 0.5, precision=3.5),
        f"{FITTED}, for “easy to follow”",
    ),
    "preference": Outcome(
        "A preference",
        "preferences",
        "win_",
        ("No preference, %", "The better source wins, %"),
        (50, 60),
        0,
        100,
        Population(0.5, 1.0),
        "guesses, since we have no preferences to fit them to",
        side_by_side=True,
    ),
}
