"""An analysis plan beside the design that it is for."""

from collections.abc import Iterator

from navstudy.kinds import kind_of
from navstudy.models.config import StudyConfig
from navstudy.models.plan import UNFINISHED
from navstudy.services.studies.setting_errors import Place
from navstudy.statistics.measures import Measure


def exclusion_rules(config: StudyConfig) -> dict[str, str]:
    """Those that a plan can name, with their meanings."""
    return {UNFINISHED: "Did not complete the study", **kind_of(config).flags}


def primary_measure(config: StudyConfig) -> Measure:
    measures, wanted = kind_of(config).measures(config), config.plan and config.plan.measure
    return next((measure for measure in measures if measure.key == wanted), measures[0])


def usual_baseline(config: StudyConfig) -> str:
    """The plan's, or without a plan the one that the kind chooses."""
    if config.plan:
        return config.plan.baseline or config.conditions[0].name
    return kind_of(config).baseline(config).name


def plan_faults(config: StudyConfig) -> Iterator[tuple[Place, str]]:
    """A draft may have them, since its conditions and questions can change after the plan is written."""
    if (plan := config.plan) is None:
        return
    keys, names = [measure.key for measure in kind_of(config).measures(config)], [c.name for c in config.conditions]
    if plan.measure and plan.measure not in keys:
        yield ("plan", "measure"), f"the plan's measure is {plan.measure}, but this study has {', '.join(keys)}"
    pairs = plan.pairs(names)
    for name in dict.fromkeys([plan.baseline or names[0], *(name for pair in pairs for name in pair)]):
        if name not in names:
            field = "baseline" if name == plan.baseline else "contrasts"
            yield ("plan", field), f"the plan compares {name}, but no condition has that name"
    if len({frozenset(pair) for pair in pairs if pair[0] != pair[1]}) < len(pairs):
        yield ("plan", "contrasts"), "the plan compares a condition with itself, or two conditions twice"
    measure = primary_measure(config)
    if plan.smallest_effect and plan.smallest_effect >= measure.high - measure.low:
        hint = "; in a study file, 5 points are 0.05" if measure.factor == 100 else ""
        yield ("plan", "smallest_effect"), f"the plan's smallest effect is more than {measure.name} can vary{hint}"
    rules = exclusion_rules(config)
    for rule in plan.exclude:
        if rule not in rules:
            yield ("plan", "exclude"), f"the plan excludes by {rule}, but the rules are {', '.join(rules)}"
