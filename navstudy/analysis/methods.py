"""A methods paragraph. Each sentence comes from the study's data or its frozen design, and is left out if unknown."""

from collections.abc import Iterator

from navstudy.analysis.results import Analysis
from navstudy.kinds import kind_of
from navstudy.models import Study
from navstudy.services.languages.catalogues import ENGLISH, is_model_made, name_of
from navstudy.services.trials.checks import CHECKS_TO_FAIL
from navstudy.statistics.inference import ALPHA
from navstudy.statistics.tables import counted


def methods_paragraph(analysis: Analysis) -> str:
    if not analysis.counts.trials:
        return ""
    return " ".join([*_sample(analysis), *_procedure(analysis), *_statistics(analysis), *_plan(analysis)])


def _sample(analysis: Analysis) -> Iterator[str]:
    counts, study = analysis.counts, analysis.study
    if analysis.simulated:
        yield "These results are from a dry run with simulated participants, not from people."
    elif not study.logged:
        yield "The trials were collected elsewhere, and their walks were scored again."
        if rescored := study.origin.get("rescored"):
            yield f"In {counted(len(rescored), 'trial')} the walk did not give the published scores, and we used ours."
    elif study.status_of_results != Study.Status.CLOSED:
        yield "The study had not been closed when this analysis was made."
    each = " to ".join(map(str, sorted({counts.fewest_trials_each, counts.most_trials_each})))
    yield (
        f"We analysed {counted(counts.trials, 'trial')} from {counted(counts.participants, 'participant')}"
        f"{f' ({each} each)' if counts.participants > 1 else ''} on {counted(counts.routes, 'route')}."
    )
    if counts.unfinished:
        unfinished = counted(counts.unfinished, "participant")
        yield f"This includes the scored trials of {unfinished} who had not completed the study."
    if counts.excluded:
        causes = "; ".join(f"{cause.lower()}, {count:,}" for cause, count in analysis.flow.excluded.items())
        yield f"We excluded {counted(counts.excluded, 'other participant')} ({causes})."


def _procedure(analysis: Analysis) -> Iterator[str]:
    study, config, counts = analysis.study, analysis.study.config, analysis.counts
    kind = kind_of(config)
    if kind.method:
        yield kind.method
    if len(config.conditions) > 1 and not study.logged:  # how they were assigned is not in the released trials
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
            size = f"{counted(result.participants, 'participant')}, {counted(result.n, 'trial')}"
            yield f"Condition “{result.name}” ({size}) showed {kind.display(condition)}."
        else:
            yield f"Condition “{result.name}” had no scored trials."
    if config.language != ENGLISH:
        made = ", in a model-made translation" if is_model_made(config.language) else ""
        yield f"Participants' pages were in {name_of(config.language)}{made}."
    if screening := [question.id for question in config.before if question.screens]:
        yield f"Participants were screened before the routes by their answers on {', '.join(screening)}."
    if config.practice:
        attempts = counted(config.practice_attempts, "attempt")
        yield f"The study began with practice, with {attempts} to pass; practice was not analysed."
    if config.check_tasks:
        many = config.checks_per_participant > 1
        checks = f"The {config.checks_per_participant} check tasks" if many else "A check task"
        ending = f", and failing {CHECKS_TO_FAIL if many else 'it'} ended the study for that participant"
        ending *= config.end_on_failed_check
        yield f"{checks} among the routes {'were' if many else 'was'} not analysed{ending}."


def _statistics(analysis: Analysis) -> Iterator[str]:
    yield from kind_of(analysis.study.config).scoring(analysis.study, analysis.recorded)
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
            "We adjusted p-values by Holm's method over the contrasts within each measure, but not across measures."
            if several
            else "We did not adjust p-values across measures."
        )


def _plan(analysis: Analysis) -> Iterator[str]:
    planned = analysis.planned
    if planned is None:
        yield "No analysis plan was fixed in advance, so all tests are exploratory."
        return
    measure = next(measure for measure in analysis.measures if measure.key == planned.measure)
    pairs = ", ".join(f"“{one.condition}” against “{one.baseline}”" for one in planned.tests)
    fixed = f" and its contrasts ({pairs}) were" if pairs else " was"
    yield f"The primary measure ({measure.name}){fixed} fixed before launch."
    if planned.equivalence:
        margin = measure.write_amount(planned.equivalence[0].margin)
        yield f"So was the smallest effect of interest, {margin}, for equivalence by two one-sided tests."
    yield "All other analyses are exploratory."
    yield from planned.departures
