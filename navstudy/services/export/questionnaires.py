"""The table of questionnaire answers."""

from collections.abc import Iterator
from functools import partial

from navstudy.kinds.questionnaires.columns import columns, row
from navstudy.services.export.selection import Row, Selection, Table
from navstudy.services.trials.questionnaires import stored_answers

ABOUT = (
    "One row for each participant who answered a questionnaire, even if they were then screened out or excluded. "
    "An empty cell was skipped or never reached."
)


def questionnaire_tables(selection: Selection) -> list[Table]:
    config = selection.study.config
    lines = {
        name: f"{when} the routes. {line}"
        for when, questions in (("Before", config.before), ("After", config.after))
        for name, line in columns(questions).items()
    }
    keys = {"participant": "The participant's pseudonym"}
    return [Table("questionnaires", ABOUT, keys | lines, partial(_rows, selection))] if lines else []


def _rows(selection: Selection) -> Iterator[Row]:
    config, answers = selection.study.config, stored_answers(selection.participants())
    for participant_id, pseudonym in selection.participants().values_list("id", "pseudonym"):
        if participant_id in answers:
            yield {"participant": pseudonym} | row(config.before + config.after, answers[participant_id])
