from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from navstudy.kinds.base import Findings, Kind, Material, Page
from navstudy.kinds.flags import FLAGS, walking_flags
from navstudy.kinds.follow import export, stimuli, wording
from navstudy.kinds.follow.conditions import FollowCondition, aids, sets_where
from navstudy.kinds.follow.findings import findings
from navstudy.kinds.follow.measures import FIRST_CHECK, SCORES, first_check_success
from navstudy.kinds.follow.stage import FollowStage, FollowState
from navstudy.kinds.follow.templates import HEAR, TEMPLATES
from navstudy.kinds.questions import rating_columns, rating_measures, rating_values
from navstudy.kinds.stage import Row
from navstudy.models import Condition, Stimulus, Study, Trial
from navstudy.models.config import ConditionConfig, StudyConfig
from navstudy.statistics.measures import Measure
from navstudy.statistics.observations import Observations


class Follow(Kind):
    name = "follow"
    title = "People follow instructions"
    activity = "Walking"
    stage = FollowStage
    state = FollowState
    condition = FollowCondition
    defaults = HEAR
    templates = TEMPLATES
    page = Page("speakers", "Speakers")
    shows_route = False
    success = "goal reached"
    flags = {"failed_check": "Did not reach the goal of the check task"} | FLAGS
    event_columns = export.EVENT_COLUMNS
    details = [export.CORRECTIONS]

    def problems(self, config: StudyConfig, material: Material) -> Iterator[str]:
        yield from super().problems(config, material)
        for condition, tasks in zip(config.conditions, material.sources, strict=True):
            yield from stimuli.highlight_problems(aids(condition), tasks)

    def stimuli(self, condition: Condition, config: StudyConfig, material: Material) -> list[Stimulus] | None:
        return stimuli.freeze(condition, aids(config.conditions[condition.number]), material)

    def labelled_sets(self, config: StudyConfig) -> Collection[str]:
        return sets_where(lambda condition: condition.highlighted)(config)

    def flag(self, trials: Sequence[Row]) -> Iterator[str]:
        return walking_flags(trials)

    def successes(self, study: Study) -> Counter[int]:
        reached = Trial.objects.filter(participant__study=study, stimulus__role=Stimulus.Role.ROUTE, success=True)
        return Counter(reached.values_list("participant_id", flat=True))

    def columns(self, config: StudyConfig) -> dict[str, str]:
        return export.TRIAL_COLUMNS | rating_columns(config.questions)

    def measures(self, config: StudyConfig) -> list[Measure]:
        checked = any(aids(condition).goal_check for condition in config.conditions)
        return [m for m in SCORES if checked or m != FIRST_CHECK] + rating_measures(config.questions)

    def observe(self, config: StudyConfig, trial: Row, stimulus: Row) -> Iterable[tuple[int, Mapping[str, Any]]]:
        condition, values = stimulus["condition__number"], trial | rating_values(trial["progress"]["ratings"])
        values[FIRST_CHECK.key] = first_check_success(trial["progress"], trial["success"], trial["checks"])
        if not (config.conditions[condition].model_extra or {})["goal_check"]:  # `aids` is too slow for every trial
            values["checks"] = None
        return [(condition, values)]

    def baseline(self, config: StudyConfig) -> ConditionConfig:
        return next((each for each in config.conditions if not aids(each).highlighted), config.conditions[0])

    def summary(self, condition: ConditionConfig) -> dict[str, str]:
        return wording.summary(aids(condition))

    def display(self, condition: Condition) -> str:
        return wording.display(condition)

    def scoring(self, study: Study, recorded: Sequence[Measure]) -> Iterable[str]:
        return wording.scoring(study, recorded)

    def findings(self, study: Study, observed: Observations) -> Findings:
        return findings(study, observed)
