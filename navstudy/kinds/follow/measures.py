from navstudy.statistics.measures import Measure

NAVIGATION = "Navigation"
SUCCESS = Measure("success", "Success", "Stopped within the success radius of the goal.", "%", 1, 0, 1, NAVIGATION)
SECONDS = Measure("seconds", "Time", "From the first view to stopping.", "s", 1)
CHECKS = Measure("checks", "Checks", "Goal checks made, in conditions that offer them.")
SCORES = [
    SUCCESS,
    Measure(
        "nav_error",
        "Navigation error",
        "Distance on foot from where the participant stopped to the goal.",
        "m",
        group=NAVIGATION,
    ),
    Measure("spl", "SPL", "Success weighted by path length, from 0 to 1.", places=3, high=1, group=NAVIGATION),
    Measure("ndtw", "nDTW", "How closely the walk follows the route, from 0 to 1.", places=3, high=1, group=NAVIGATION),
    Measure("sdtw", "SDTW", "nDTW if the trial succeeded, and otherwise 0.", places=3, high=1, group=NAVIGATION),
    SECONDS,
    CHECKS,
]
