from collections.abc import Mapping
from typing import Any

from navstudy.statistics.measures import Measure

NAVIGATION, PATH = "Navigation", "Following the route"
FIRST_CHECK = Measure(
    "first_check_success",
    "Success at the first check",
    "Was within the success radius at the first goal check, or on stopping without one.",
    "%",
    1,
    high=1,
    group=NAVIGATION,
)
SUCCESS = Measure(
    "success",
    "Success",
    "Stopped within the success radius of the goal.",
    "%",
    1,
    high=1,
    group=NAVIGATION,
    beside=FIRST_CHECK.key,  # with checks, people can search for the goal without understanding the instruction
)
NDTW = Measure("ndtw", "nDTW", "How closely the walk follows the route, from 0 to 1.", places=3, high=1, group=PATH)
SECONDS = Measure("seconds", "Time", "From the first view to stopping.", "s", 1)
CHECKS = Measure("checks", "Checks", "Goal checks made, in conditions that offer them.")
SCORES = [
    SUCCESS,
    FIRST_CHECK,
    Measure("oracle_success", "Oracle success", "Ever came within the success radius.", "%", 1, 0, 1, NAVIGATION),
    Measure(
        "nav_error",
        "Navigation error",
        "Distance on foot from where the participant stopped to the goal.",
        "m",
        group=NAVIGATION,
    ),
    Measure("spl", "SPL", "Success weighted by path length, from 0 to 1.", places=3, high=1, group=PATH),
    NDTW,
    Measure("sdtw", "SDTW", "nDTW if the trial succeeded, and otherwise 0.", places=3, high=1, group=PATH),
    Measure("path_length", "Path length", "The distance walked.", "m", 1, group=PATH),
    SECONDS,
    CHECKS,
]


def first_check_success(progress: Mapping[str, Any], success: bool | None, checks: int | None) -> bool | None:
    """Published results say only how many checks were made. There it is success with at most one."""
    if success is None or checks is None:
        return None if success else success
    return success and checks <= 1 if progress["first_reached"] is None else bool(progress["first_reached"])
