from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from django.db.models import QuerySet

from navcore.errors import InputError
from navcore.spans import Span
from navstudy.kinds.base import Detail, Findings, Material, Page, Summary, Template
from navstudy.kinds.flags import on_most
from navstudy.kinds.guided.kind import CONSENT, DEBRIEF, GUIDED_FLAGS, SECONDS, GuidedKind, event_columns, trial_columns
from navstudy.kinds.mark.stage import MarkStage, MarkState, marked_words, scores_of
from navstudy.kinds.mark.votes import ballots_of
from navstudy.kinds.questions import rating_columns, rating_measures, rating_values
from navstudy.kinds.stage import Row
from navstudy.kinds.words import word_spans
from navstudy.models import Condition, Stimulus, Study, Trial
from navstudy.models.config import StudyConfig
from navstudy.statistics.agreement import krippendorff_alpha
from navstudy.statistics.measures import Measure
from navstudy.statistics.observations import Observations
from navstudy.statistics.tables import Cell, Table, mean_cell

GROUP = "Marks"
MEASURES = [
    Measure("marked", "Share found wrong", "Instructions in which anything was marked.", "%", 1, high=1, group=GROUP),
    Measure("marks", "Marks", "Stretches of words marked in an instruction.", group=GROUP),
    Measure("recall", "Recall", "Gold errors that a mark touches, where tasks have them.", "%", 1, high=1, group=GROUP),
    Measure("precision", "Precision", "Marks that touch a gold error, in labelled tasks.", "%", 1, high=1, group=GROUP),
    SECONDS,
]
ALPHA = Measure("alpha", "Krippendorff's alpha", "")
SPAN_COLUMNS = {
    "start": "Its first character, in Unicode code points from 0",
    "end": "The character after its last",
    "text": "The words",
}
FEWEST_FOR_SILENCE = 5  # routes


def _span_row(span: Span, instruction: str) -> Row:
    return {"start": span.start, "end": span.end, "text": span.text(instruction)}


def _mark_rows(stage: MarkStage, trial: Trial) -> Iterator[Row]:
    for span in stage.spans(trial.progress["marks"]):
        yield _span_row(span, stage.task.instruction) | {
            "correction": span.suggestions[0] or "(delete)",
            "hallucinated": None if stage.gold is None else any(map(span.overlaps, stage.gold)),
        }


def _gold_rows(trials: QuerySet[Trial]) -> Iterator[Row]:
    for ballot in ballots_of(trials):
        task = ballot.stimulus.task
        decided = "none" if ballot.gold is None else "vote" if ballot.settled is None else "researcher"
        row: Row = {"condition": ballot.stimulus.condition.name, "instr_id": task.instr_id}
        row |= {"people": len(ballot.answers), "decided_by": decided}
        for span in ballot.gold or []:
            corrections = " | ".join(words or "(delete)" for words in span.suggestions)
            yield row | _span_row(span, task.instruction) | {"corrections": corrections}
        if not ballot.gold:
            yield row


class Marking(GuidedKind):
    name = "mark"
    title = "People mark mistakes"
    activity = "Marking"
    stage = MarkStage
    state = MarkState
    templates = {name: Template(title, "Each marks and corrects wrong words. Their votes become gold labels.")}
    defaults = {"consent": CONSENT, "debrief": DEBRIEF, "conditions": [{"name": "marking"}], "questions": []}
    page = Page("marks", "Gold labels")
    method = (
        "Participants were led along each route beside its instruction, and marked and corrected any wrong words. "
        "Agreement is Krippendorff's alpha, with a jackknife interval over instructions."
    )
    flags = {
        "failed_check": "Missed an error of the check task, or marked much that is right",
        **GUIDED_FLAGS,
        "no_marks": "Marked nothing on five routes or more",
        "many_marks": "Marked over half of the words on most routes",
    }
    event_columns = event_columns(
        "marks", marks="For marks: all that then stood, as words → correction, separated by |"
    )
    details = [
        Detail(
            "marks",
            "Each mark in trials.",
            SPAN_COLUMNS
            | {
                "correction": "What should stand there; (delete) removes the words",
                "hallucinated": "1 if it overlaps a gold hallucination; empty where the task had no gold labels",
            },
            _mark_rows,
        )
    ]
    summaries = [
        Summary(
            "gold",
            "Each error by vote or by a researcher's decision. An instruction without any has one row, with no words.",
            {
                "condition": "The condition's name",
                "instr_id": "The task",
                "people": "How many marked the instruction",
                "decided_by": "vote, researcher, or none for a tie or a single person's marks",
                **SPAN_COLUMNS,
                "corrections": "The commonest, or those that a researcher chose, separated by |",
            },
            _gold_rows,
        )
    ]

    def completed(self, config: StudyConfig) -> StudyConfig:
        if len(set(map(config.source, config.conditions))) < len(config.conditions):
            raise InputError("two sources have the same instructions, which would split the votes on each instruction")
        return super().completed(config)

    def problems(self, config: StudyConfig, material: Material) -> Iterator[str]:
        yield from super().problems(config, material)
        yield from self.unlabelled_checks(material)

    def stimuli(self, condition: Condition, config: StudyConfig, material: Material) -> list[Stimulus]:
        """Marks count words, so the words are frozen too."""
        stimuli = super().stimuli(condition, config, material) or []
        for stimulus in stimuli:
            stimulus.content = {"words": word_spans(stimulus.task.instruction)}
        return stimuli

    def flag(self, trials: Sequence[Row]) -> Iterator[str]:
        yield from super().flag(trials)
        if len(trials) >= FEWEST_FOR_SILENCE and not any(trial["marks"] for trial in trials):
            yield "no_marks"
        if on_most(trials, lambda trial: 2 * len(marked_words(trial["marks"])) > len(trial["content"]["words"])):
            yield "many_marks"

    def columns(self, config: StudyConfig) -> dict[str, str]:
        return trial_columns(
            marks="Stretches of words marked",
            words_marked="The words in them",
            recall="The share of the task's gold errors that a mark touches; empty if it has none",
            precision="The share of the marks that touch a gold error; empty without marks or gold labels",
            **rating_columns(config.questions),
        )

    def measures(self, config: StudyConfig) -> list[Measure]:
        return MEASURES + rating_measures(config.questions)

    def observe(self, config: StudyConfig, trial: Row, stimulus: Row) -> Iterable[tuple[int, Mapping[str, Any]]]:
        marks, gold = trial["progress"]["marks"], stimulus["gold"] and list(map(Span.from_json, stimulus["gold"]))
        values = trial | scores_of(marks, stimulus["content"]["words"], gold) | {"marked": bool(marks)}
        return [(stimulus["condition__number"], values | rating_values(trial["progress"]["ratings"]))]

    def findings(self, study: Study, observed: Observations) -> Findings:
        answers = defaultdict(list)
        for trial in observed.trials:
            answers[trial["stimulus_id"]].append(marked_words(trial["progress"]["marks"]))
        by_word, by_instruction = [], []  # for each instruction: (people, units), true where marked
        for stimulus, marked in answers.items():
            words = range(len(observed.stimuli[stimulus]["content"]["words"]))
            by_word.append(np.array([[word in one for word in words] for one in marked], dtype=bool))
            by_instruction.append(np.array([[bool(one)] for one in marked]))
        alphas = {"words": krippendorff_alpha(by_word), "instructions": krippendorff_alpha(by_instruction)}
        titles = {"words": "Which words are wrong", "instructions": "Whether anything is wrong"}
        table = Table(
            "Agreement between people",
            "Of the instructions that two or more people marked. 1 is full agreement and 0 is chance. Intervals are "
            "95%, over instructions, and hold for these participants.",
            ["About", "Instructions", ALPHA.name],
            [(titles[unit], [Cell(str(a.n)), mean_cell(ALPHA, a, a.n)]) for unit, a in alphas.items()],
        )
        return Findings([table], {"agreement": {unit: asdict(alpha) for unit, alpha in alphas.items()}})
