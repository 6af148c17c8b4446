"""A following study's design in words: for its overview and its methods paragraph."""

from collections.abc import Iterator, Sequence

from django.utils.text import capfirst

from navstudy.kinds.follow.conditions import FollowCondition, aids
from navstudy.kinds.follow.measures import FIRST_CHECK
from navstudy.models import Condition, Study
from navstudy.models.tasks import DETECTOR, GOLD
from navstudy.statistics.measures import Measure
from navstudy.statistics.tables import counted


def summary(settings: FollowCondition) -> dict[str, str]:
    shows = f"{capfirst(settings.highlights)} highlights" if settings.highlighted else "The plain instruction"
    shows += " with suggestions" * settings.suggestions + ", and reasons" * settings.reasons
    checks = f"{settings.goal_check_limit} a route" if settings.goal_check_limit else "Unlimited"
    return {"Shows": shows, "Goal check": checks if settings.goal_check else "Off"}


def display(condition: Condition) -> str:
    settings, study = aids(condition.config), condition.study
    several_sources = len(set(map(study.config.source, study.config.conditions))) > 1
    text = f"instructions from “{study.config.source(settings)}”" if several_sources else "instructions"
    if not settings.highlighted:
        text += " without highlights"
    elif not study.logged:
        text += " with highlights"
    else:
        source = "gold labels" if settings.highlights == GOLD else f"“{settings.highlights}”"
        if detector := condition.detector:
            version = f"version {detector['version']}, " if detector["version"] else ""
            source = "the detector" if settings.highlights == DETECTOR else source
            source += f" ({version}threshold {detector['threshold']:.3g})"
        text += f" with at most {counted(settings.max_highlights, 'highlight')} from {source}"
    if settings.suggestions:
        text += " and suggested corrections"
    if settings.reasons:
        text += ", with a one-sentence reason on request"
    if not study.logged:
        return text
    if not settings.goal_check:
        return f"{text}, and offered no goal check"
    limit = settings.goal_check_limit
    return f"{text}, and allowed {counted(limit, 'goal check') + ' a trial' if limit else 'unlimited goal checks'}"


def scoring(study: Study, recorded: Sequence[Measure]) -> Iterator[str]:
    yield (
        f"A trial succeeded if it ended less than {study.config.success_radius:g} m from the goal, by the "
        "shortest path on the scene's graph."
    )
    if FIRST_CHECK in recorded:
        first = "being that close at the first check" if study.logged else "success with at most one check"
        yield f"Since goal checks let people search for the goal, we also report {first}."
