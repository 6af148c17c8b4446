"""A questionnaire as columns of a table."""

from collections.abc import Sequence
from typing import Any

from navstudy.kinds.questionnaires.answers import Answers, value_of
from navstudy.kinds.questions import numbered_labels
from navstudy.models.questions import QuestionnaireQuestion as Question

LABEL_SEPARATOR = "; "


def columns(questions: Sequence[Question]) -> dict[str, str]:
    """Each column's line in the codebook."""
    lines = {}
    for question in questions:
        lines[question.id] = f"“{question.text}” {_meaning(question)}"
        for name, label in zip(question.label_ids, question.labels, strict=False):
            lines[name] = f"1 if they ticked “{label}”"
        for number, (name, text) in enumerate(zip(question.item_ids, question.items, strict=True), 1):
            reversed_ = ". As answered; the total reverses it" if number in question.reverse else ""
            lines[name] = f"“{text}” {numbered_labels(question)}{reversed_}"
    return lines


def row(questions: Sequence[Question], answers: Answers) -> dict[str, Any]:
    cells: dict[str, Any] = {}
    for question in questions:
        value = value_of(question, answers)
        cells[question.id] = LABEL_SEPARATOR.join(value) if isinstance(value, list) else value
        cells |= {name: answers.get(name) for name in question.item_ids}
        if isinstance(value, list):
            cells |= {name: number in answers[question.id] for number, name in enumerate(question.label_ids, 1)}
    return cells


def _meaning(question: Question) -> str:
    return {
        "single": f"One of: {LABEL_SEPARATOR.join(question.labels)}",
        "multiple": "All that they ticked, separated by semicolons",
        "number": "A number",
        "text": "In their own words",
        "scale": numbered_labels(question),
        "block": f"The {question.total} of its {len(question.items)} items; empty if any was skipped",
    }[question.type]
