"""The tables that have a row for each participant, trial or highlight."""

import math
from collections.abc import Iterator
from functools import partial

from navcore.metrics import METRICS
from navstudy.models import Stimulus, Trial
from navstudy.models.trials import TrialQuerySet
from navstudy.services.export.selection import Row, Selection, Table
from navstudy.services.trials.choices import describe_choice, is_correct
from navstudy.services.trials.quality import FLAGS, flags_of
from navstudy.services.trials.staging import Stage, stage_of

KEYS = {
    "participant": "The participant's pseudonym",
    "trial": "The order of play: routes and the check task count from 1, and practice attempts are 0 or less",
    "condition": "The condition's name",
    "instr_id": "The task",
}
TRIAL_COLUMNS = KEYS | {
    "path_id": "The route",
    "scan": "The scene",
    "success": "1 if nav_error is below the success radius",
    "oracle_success": "1 if the walk ever came within the success radius",
    "nav_error": "Metres on foot from where the participant stopped to the goal",
    "path_length": "Metres walked",
    "spl": "Success weighted by path length, 0 to 1",
    "ndtw": "Normalised dynamic time warping between the walk and the route, 0 to 1",
    "sdtw": "success × ndtw",
    "cls": "Coverage weighted by length score, 0 to 1",
    "seconds": "From the first view to stopping",
    "moves": "Steps between viewpoints",
    "checks": "Goal checks made",
    "highlights": "Highlights shown",
    "highlights_opened": "Highlights whose suggestions were opened",
    "reasons_opened": "Highlights whose reason was opened",
    "corrections": "Highlights that were replaced or deleted when the participant stopped",
    "degrees_turned": "Total turning of the view",
    "seconds_hidden": "Time for which the tab was hidden while walking",
    "started_at": "When the trial began, UTC",
    "participant_status": "As status in participants",
    "extra": "As in participants",
    "path": "The viewpoints walked, separated by spaces",
}
CORRECTION_COLUMNS = KEYS | {
    "highlight": "Its place in the instruction, from 0",
    "start": "Its first character, in Unicode code points from 0",
    "end": "The character after its last",
    "text": "The highlighted words",
    "probability": "The detector's probability of a hallucination; 1 for gold and imported highlights",
    "suggestions": "What was offered, best first, separated by ' | '; (delete) removes the words",
    "opened": "1 if its suggestions were opened",
    "reason": "The reason that it offered, if any",
    "reason_opened": "1 if that was opened",
    "choice": "What stood when the participant stopped: replace, delete, original, none (of these), or empty",
    "replacement": "The words chosen, where choice is replace",
    "hallucinated": "1 if it overlaps a gold hallucination; empty where the task has no gold labels",
    "choice_correct": "1 if the choice agrees with the gold labels; empty without labels or a choice",
}
PARTICIPANT_COLUMNS = {
    "participant": "A random pseudonym",
    "condition": "The condition's name; empty for someone who saw several",
    "status": "active, completed, screened_out (failed the practice), failed_check or withdrawn",
    "extra": "1 if they finished after their slot had gone to someone else",
    "exclusion": "Why they are excluded from the results; empty if they are not",
    "flags": "Separated by spaces. " + "; ".join(f"{name}: {meaning}" for name, meaning in FLAGS.items()),
    "joined_at": "When they consented, UTC",
    "finished_at": "When their study ended, UTC",
}


def trial_tables(selection: Selection) -> list[Table]:
    counted = selection.trials().counted()
    others = selection.trials().exclude(id__in=counted)
    ratings = {
        f"rating_{question.id}": f"“{question.text}” " + ", ".join(f"{n} {s}" for n, s in enumerate(question.labels, 1))
        for question in selection.study.config.questions
    }
    why = {"left_out": "practice, check, unfinished or excluded"}
    identity = {"external_id": "Their id on the recruitment platform"} if selection.identified else {}
    return [
        Table(
            "trials",
            "The results: one row for each scored route.",
            TRIAL_COLUMNS | ratings,
            partial(trial_rows, counted),
        ),
        Table(
            "other_trials", "Trials that are not results.", TRIAL_COLUMNS | ratings | why, partial(trial_rows, others)
        ),
        Table(
            "participants", "Everyone who consented.", PARTICIPANT_COLUMNS | identity, partial(_participants, selection)
        ),
        Table("corrections", "Each highlight shown in trials.", CORRECTION_COLUMNS, partial(correction_rows, counted)),
    ]


def staged(trials: TrialQuerySet) -> Iterator[tuple[Trial, Stage, Row]]:
    """Each trial with its stage and its KEYS."""
    for trial in trials.select_related("participant").iterator(500):
        stage = stage_of(trial.stimulus_id)
        keys = (trial.participant.pseudonym, trial.number, stage.condition.name, stage.task.instr_id)
        yield trial, stage, dict(zip(KEYS, keys, strict=True))


def trial_rows(trials: TrialQuerySet) -> Iterator[Row]:
    for trial, stage, keys in staged(trials):
        progress, observed = trial.progress, trial.started_at is not None
        unscored = "unfinished" if trial.success is None else "excluded"
        yield {
            **keys,
            **{name: getattr(trial, name) for name in (*METRICS, "seconds", "checks", "started_at")},
            **{f"rating_{question}": answer for question, answer in progress["ratings"].items()},
            "path_id": stage.task.path_id,
            "scan": stage.task.scan,
            "moves": progress["moves"],
            "highlights": len(stage.highlights),
            "highlights_opened": len(progress["opened"]) if observed else None,
            "reasons_opened": len(progress["reasons"]),
            "corrections": sum(isinstance(choice, int) for choice in progress["choices"].values()),
            "degrees_turned": round(math.degrees(progress["turned"])) if observed else None,
            "seconds_hidden": progress["hidden_ms"] / 1000 if observed else None,
            "participant_status": trial.participant.status,
            "extra": trial.participant.extra,
            "path": " ".join(trial.path or []),
            "left_out": unscored if stage.role == Stimulus.Role.ROUTE else stage.role,
        }


def correction_rows(trials: TrialQuerySet) -> Iterator[Row]:
    for trial, stage, keys in staged(trials):
        for number, span in enumerate(stage.highlights):
            choice, replacement = describe_choice(span, trial.progress["choices"].get(str(number)))
            yield keys | {
                "highlight": number,
                "start": span.start,
                "end": span.end,
                "text": span.text(stage.task.instruction),
                "probability": span.probability,
                "suggestions": " | ".join(text or "(delete)" for text in span.suggestions),
                "opened": number in trial.progress["opened"] if trial.started_at else None,
                "reason": stage.reasons.get(number),
                "reason_opened": number in trial.progress["reasons"] if number in stage.reasons else None,
                "choice": choice,
                "replacement": replacement,
                "hallucinated": None if stage.gold is None else any(span.overlaps(gold) for gold in stage.gold),
                "choice_correct": is_correct(stage.task.instruction, stage.gold, span, choice, replacement),
            }


def _participants(selection: Selection) -> Iterator[Row]:
    flags = flags_of(selection.participants())
    for participant in selection.participants().select_related("condition").iterator(500):
        same = ("status", "extra", "exclusion", "joined_at", "finished_at", "external_id")
        yield {name: getattr(participant, name) for name in same} | {
            "participant": participant.pseudonym,
            "condition": participant.condition.name if participant.condition else None,
            "flags": " ".join(flags.get(participant.id, [])),
        }
