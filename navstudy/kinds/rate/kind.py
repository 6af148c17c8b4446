from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from navstudy.kinds.base import Material, Template
from navstudy.kinds.guided.judging import JudgingKind
from navstudy.kinds.guided.kind import CONSENT, DEBRIEF, GUIDED_FLAGS, SECONDS, event_columns, trial_columns
from navstudy.kinds.questions import rating_columns, rating_measures, rating_values
from navstudy.kinds.rate.stage import RateStage, RateState
from navstudy.kinds.stage import Row
from navstudy.models.config import StudyConfig
from navstudy.models.shipped import shipped
from navstudy.statistics.measures import Measure


class Rate(JudgingKind):
    name = "rate"
    title = "People rate instructions"
    activity = "Rating"
    stage = RateStage
    state = RateState
    templates = {
        name: Template(
            title,
            "Each sees a route beside an instruction, and rates it. Add sources to contrast them.",
            {"conditions": [{"name": "source 1"}]},
        )
    }
    defaults = {
        "consent": CONSENT,
        "debrief": DEBRIEF,
        "conditions": [{"name": "rating"}],
        "design": "within",
        "questions": [
            {"id": "accurate", "text": shipped("The instruction describes this route accurately.")},
            {"id": "clear", "text": shipped("The instruction is easy to understand.")},
        ],
    }
    method = "Participants were led along each route beside one instruction, and rated it after seeing the whole route."
    flags = {
        "failed_check": "Rated the check task's right instruction low, or its wrong one high",
        **GUIDED_FLAGS,
        "same_answers": "Chose the same point for every question, eight times or more",
    }
    event_columns = event_columns()

    def problems(self, config: StudyConfig, material: Material) -> Iterator[str]:
        yield from super().problems(config, material)
        yield from self.unlabelled_checks(material)

    def columns(self, config: StudyConfig) -> dict[str, str]:
        wrong = "1 if the instruction has a gold hallucination; empty where the task has no gold labels"
        return trial_columns(**rating_columns(config.questions), hallucinated=wrong)

    def measures(self, config: StudyConfig) -> list[Measure]:
        return [*(replace(measure, group="Ratings") for measure in rating_measures(config.questions)), SECONDS]

    def observe(self, config: StudyConfig, trial: Row, stimulus: Row) -> Iterable[tuple[int, Mapping[str, Any]]]:
        return [(stimulus["condition__number"], trial | rating_values(trial["progress"]["ratings"]))]
