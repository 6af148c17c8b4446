"""What following adds to the export."""

from collections.abc import Iterator

from navstudy.kinds.base import Detail
from navstudy.kinds.columns import CONDUCT, EFFORT, ROUTE, VISIBLE
from navstudy.kinds.follow.choices import describe_choice, is_correct
from navstudy.kinds.follow.stage import FollowStage
from navstudy.kinds.stage import Row
from navstudy.models import Trial

TRIAL_COLUMNS = {
    **ROUTE,
    "success": "1 if nav_error is below the success radius",
    "first_check_success": "1 if within the success radius at the first goal check, or on stopping without one",
    "oracle_success": "1 if the walk ever came within the success radius",
    "nav_error": "Metres on foot from where the participant stopped to the goal",
    "path_length": "Metres walked",
    "spl": "Success weighted by path length, 0 to 1",
    "ndtw": "Normalised dynamic time warping between the walk and the route, 0 to 1",
    "sdtw": "success × ndtw",
    "cls": "Coverage weighted by length score, 0 to 1",
    **EFFORT,
    "checks": "Goal checks made",
    "highlights": "Highlights shown",
    "highlights_opened": "Highlights whose suggestions were opened",
    "reasons_opened": "Highlights whose reason was opened",
    "corrections": "Highlights that were replaced or deleted when the participant stopped",
    **CONDUCT,
}
EVENT_COLUMNS = {
    "kind": "show (also after a reload), move, look, open, reason, choose, undo, check, visibility, stop or rate",
    "highlight": "For open, reason, choose and undo: as in corrections",
    "choice": "For choose: as in corrections",
    "replacement": "For choose: as in corrections",
    "reached": "For check: 1 if the participant was within the success radius",
    **VISIBLE,
    "answers": "For rate: question=answer, separated by spaces",
}
CORRECTION_COLUMNS = {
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


def correction_rows(stage: FollowStage, trial: Trial) -> Iterator[Row]:
    for number, span in enumerate(stage.highlights):
        choice, replacement = describe_choice(span, trial.progress["choices"].get(str(number)))
        yield {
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


CORRECTIONS = Detail("corrections", "Each highlight shown in trials.", CORRECTION_COLUMNS, correction_rows)
