"""A methods paragraph. Each sentence comes from the study's data or its frozen design, and is left out if unknown."""

from collections.abc import Iterator

from navstudy.analysis.results import Analysis
from navstudy.models import Condition, Study
from navstudy.models.config import DETECTOR, GOLD, NO_HIGHLIGHTS
from navstudy.statistics.inference import ALPHA


def methods_paragraph(analysis: Analysis) -> str:
    if not analysis.counts.trials:
        return ""
    return " ".join([*_sample(analysis), *_procedure(analysis), *_statistics(analysis)])


def _sample(analysis: Analysis) -> Iterator[str]:
    counts, study = analysis.counts, analysis.study
    if analysis.simulated:
        yield "These results are from a dry run with simulated participants, not from people."
    elif study.imported:
        yield "The trials were collected elsewhere, and their walks were scored again."
    elif study.status != Study.Status.CLOSED:
        yield "The study had not been closed when this analysis was made."
    each = " to ".join(map(str, sorted({counts.fewest_trials_each, counts.most_trials_each})))
    yield (
        f"We analysed {_count(counts.trials, 'trial')} from {_count(counts.participants, 'participant')}"
        f"{f' ({each} each)' if counts.participants > 1 else ''} on {_count(counts.routes, 'route')}."
    )
    if counts.unfinished:
        unfinished = _count(counts.unfinished, "participant")
        yield f"This includes the scored trials of {unfinished} who had not completed the study."
    if counts.excluded:
        yield f"We excluded {_count(counts.excluded, 'other participant')}."


def _procedure(analysis: Analysis) -> Iterator[str]:
    study, config, counts = analysis.study, analysis.study.config, analysis.counts
    if len(config.conditions) > 1 and study.imported:  # how they were assigned is not in the released trials
        several = counts.in_several_conditions
        yield (
            f"Of these participants, {several:,} had trials in more than one condition."
            if several
            else "Each participant had trials in one condition."
        )
    elif len(config.conditions) > 1:
        order = "within subjects, in the order of a Latin square" if config.design == "within" else "between subjects"
        yield f"Conditions were assigned {order}, in seeded blocks designed to balance routes across conditions."
    for condition, result in zip(study.conditions.all(), analysis.conditions, strict=True):
        if result.n:
            size = f"{_count(result.participants, 'participant')}, {_count(result.n, 'trial')}"
            yield f"Condition “{result.name}” ({size}) showed {_display(condition)}."
        else:
            yield f"Condition “{result.name}” had no scored trials."
    if config.practice:
        attempts = _count(config.practice_attempts, "attempt")
        yield f"The study began with practice, with {attempts} to reach the goal; practice was not analysed."
    if config.check_tasks:
        ending = ", and failing it ended the study for that participant" if config.end_on_failed_check else ""
        yield f"A check task among the routes was not analysed{ending}."


def _display(condition: Condition) -> str:
    settings, study = condition.config, condition.study
    several_sources = len(set(map(study.config.source, study.config.conditions))) > 1
    text = f"instructions from “{study.config.source(settings)}”" if several_sources else "instructions"
    if settings.highlights == NO_HIGHLIGHTS:
        text += " without highlights"
    elif study.imported:
        text += " with highlights"
    else:
        source = "gold labels" if settings.highlights == GOLD else f"“{settings.highlights}”"
        if detector := condition.detector:
            version = f"version {detector['version']}, " if detector["version"] else ""
            source = "the detector" if settings.highlights == DETECTOR else source
            source += f" ({version}threshold {detector['threshold']:.3g})"
        text += f" with at most {_count(settings.max_highlights, 'highlight')} from {source}"
    if settings.suggestions:
        text += " and suggested corrections"
    if settings.reasons:
        text += ", with a one-sentence reason on request"
    if study.imported:
        return text
    if not settings.goal_check:
        return f"{text}, and offered no goal check"
    limit = settings.goal_check_limit
    return f"{text}, and allowed {_count(limit, 'goal check') + ' a trial' if limit else 'unlimited goal checks'}"


def _statistics(analysis: Analysis) -> Iterator[str]:
    yield (
        f"A trial succeeded if it ended less than {analysis.study.config.success_radius:g} m from the goal, by the "
        "shortest path on the scene's graph."
    )
    if any(estimate.low is not None for c in analysis.conditions for estimate in c.estimates.values()):
        yield (
            "We report means over trials with 95% intervals from a variance clustered by both participant and route: "
            "Wilson intervals at the effective sample size for bounded measures, and log-scale intervals for the rest."
        )
    else:
        yield "We report means over trials; there were too few participants or routes for intervals."
    if any(contrast.p is not None for contrast in analysis.contrasts):
        yield (
            "Pairs of conditions were compared by two-sided t-tests with the same clustering and Satterthwaite-type "
            f"degrees of freedom, at a level of {ALPHA:g}."
        )
        tested = [contrast.measure for contrast in analysis.contrasts if contrast.p is not None]
        several = len(tested) > len(set(tested))
        yield (
            "We adjusted p-values by Holm's method over the pairs within each measure, but not across measures."
            if several
            else "We did not adjust p-values across measures."
        )


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
