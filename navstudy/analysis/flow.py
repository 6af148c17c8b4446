"""What became of everyone, from opening the link to being analysed."""

from collections import Counter
from dataclasses import dataclass

from navstudy.models import Participant
from navstudy.models.participants import Standing
from navstudy.services.export import Selection
from navstudy.services.studies.analysis_plans import exclusion_rules

BY_RESEARCHER, RETURNED = "Excluded by a researcher", "Returned the submission"
NO_RESULTS = {Standing.SCREENED_OUT: "Screened out", Standing.FAILED_CHECK: "Failed the check task"}


@dataclass(frozen=True)
class Flow:
    """`consented` is the sum of `no_results`, `excluded` and `analysed`."""

    arrived: int | None  # browsers that were shown the consent page; None where that was not counted
    consented: int
    no_results: dict[str, int]  # by cause
    excluded: dict[str, int]  # of those with results, by cause
    analysed: int
    completed: int  # of everyone who is not excluded, with results or not


def flow_of(selection: Selection, answered: set[int]) -> Flow:
    """`answered` has the ids of the participants with results, excluded or not."""
    study, rules = selection.study, exclusion_rules(selection.study.config)
    no_results: Counter[str] = Counter()
    excluded: Counter[str] = Counter()
    people = list(Participant.objects.with_standing(study).filter(kind=selection.kind).values_list("id", "standing"))
    completed = 0
    for pk, standing in people:
        completed += standing in (Standing.COMPLETED, Standing.EXTRA) and pk not in selection.ruled_out
        if standing == Standing.RETURNED:
            no_results[RETURNED] += 1
        elif pk not in answered:
            no_results[NO_RESULTS.get(standing, "Had finished no route")] += 1
        elif pk in selection.ruled_out:
            excluded[f"By the plan: {rules[selection.ruled_out[pk]]}"] += 1
        elif standing == Standing.EXCLUDED:
            excluded[BY_RESEARCHER] += 1
    arrived = None if selection.simulated or study.arrivals is None else max(study.arrivals, len(people))
    analysed = len(people) - no_results.total() - excluded.total()
    return Flow(arrived, len(people), dict(no_results), dict(excluded), analysed, completed)
