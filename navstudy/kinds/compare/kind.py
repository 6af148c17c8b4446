from collections.abc import Iterable, Mapping
from typing import Any

from navcore.errors import InputError
from navstudy.kinds.base import Findings, Material, Template
from navstudy.kinds.compare import pairs
from navstudy.kinds.compare.findings import SCORE_OF_FIRST, findings, win_measure
from navstudy.kinds.compare.stage import CHOICES, CompareStage, CompareState
from navstudy.kinds.guided.judging import JudgingKind
from navstudy.kinds.guided.kind import CONSENT, DEBRIEF, GUIDED_FLAGS, event_columns, trial_columns
from navstudy.kinds.questions import rating_columns, scales
from navstudy.kinds.stage import Row
from navstudy.models import Condition, Stimulus, Study
from navstudy.models.config import StudyConfig
from navstudy.models.shipped import shipped
from navstudy.statistics.measures import Measure
from navstudy.statistics.observations import Observations


class Compare(JudgingKind):
    name = "compare"
    title = "People compare sources"
    activity = "Comparing"
    placing = "shown as A"
    stage = CompareStage
    state = CompareState
    templates = {
        name: Template(
            title,
            "Each sees a route with two sources' instructions, and picks one.",
            {"conditions": [{"name": "source 1"}, {"name": "source 2"}]},
        )
    }
    defaults = {
        "consent": CONSENT,
        "debrief": DEBRIEF,
        "design": "within",
        "questions": [
            {"id": "accurate", "text": shipped("Which instruction describes this route more accurately?")},
            {"id": "clear", "text": shipped("Which instruction is easier to understand?")},
        ],
    }
    fixed = JudgingKind.fixed | {"design", "labels"}
    method = (
        "Participants were led along each route beside two sources' instructions, in balanced order, and after seeing "
        "the whole route chose one or neither. A source's win rate counts “neither” as half, and the ranking is by a "
        "Bradley-Terry model."
    )
    flags = {
        "failed_check": "Did not choose the check task's better instruction",
        **GUIDED_FLAGS,
        "same_answers": "Made the same choice for every question, eight times or more",
    }
    event_columns = event_columns(value="For answer: 1 is A, 2 is B and 3 is neither; or the text")

    def completed(self, config: StudyConfig) -> StudyConfig:
        if len(config.conditions) < 2:
            raise InputError("a comparison needs two or more conditions, one for each source of instructions")
        if config.design != "within":
            raise InputError("a comparison is within subjects, so that everyone sees each source in each place")
        chosen = scales(config.questions)
        questions = [q.model_copy(update={"labels": CHOICES}) if q in chosen else q for q in config.questions]
        return super().completed(config.model_copy(update={"questions": questions}))

    def stimuli(self, condition: Condition, config: StudyConfig, material: Material) -> list[Stimulus]:
        return list(pairs.stimuli(condition, material))

    def columns(self, config: StudyConfig) -> dict[str, str]:
        chosen = scales(config.questions)
        own = {
            "source_a": "The source that stood first, which is the trial's condition; empty for practice and checks",
            "source_b": "The source that stood second",
            "instr_id_a": "The first source's task",
            "instr_id_b": "The second source's task",
        }
        for question in chosen:
            own[f"choice_{question.id}"] = f"“{question.text}” A, B or Neither"
            own[f"winner_{question.id}"] = "The source that was chosen; empty for neither"
        return trial_columns(**own, **rating_columns([q for q in config.questions if q not in chosen]))

    def measures(self, config: StudyConfig) -> list[Measure]:
        return list(map(win_measure, scales(config.questions)))

    def observe(self, config: StudyConfig, trial: Row, stimulus: Row) -> Iterable[tuple[int, Mapping[str, Any]]]:
        answers = trial["progress"]["ratings"].items()
        wins = {f"win_{question}": SCORE_OF_FIRST[answer] for question, answer in answers if isinstance(answer, int)}
        first, second = stimulus["content"]["conditions"]
        return [(first, wins), (second, {key: 1 - score for key, score in wins.items()})]

    def findings(self, study: Study, observed: Observations) -> Findings:
        return findings(study.config, observed)
