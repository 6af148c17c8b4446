"""The questions that a study asks about each route."""

from collections.abc import Mapping, Sequence
from typing import Any

from navstudy.kinds.events import Refused
from navstudy.models.config import Question
from navstudy.statistics.measures import Measure


def check_answers(questions: Sequence[Question], answers: Mapping[str, int]) -> None:
    if answers.keys() != {question.id for question in questions} or not all(
        1 <= answers[question.id] <= len(question.labels) for question in questions
    ):
        raise Refused("each question needs one answer on its scale")


def rating_columns(questions: Sequence[Question]) -> dict[str, str]:
    return {
        f"rating_{question.id}": f"“{question.text}” " + ", ".join(f"{n} {s}" for n, s in enumerate(question.labels, 1))
        for question in questions
    }


def rating_values(answers: Mapping[str, Any]) -> dict[str, Any]:
    return {f"rating_{question}": answer for question, answer in answers.items()}


def rating_measures(questions: Sequence[Question]) -> list[Measure]:
    return [
        Measure(
            f"rating_{question.id}",
            f"Rating: {question.id}",
            f"“{question.text}” From 1 ({question.labels[0]}) to {len(question.labels)} ({question.labels[-1]}).",
            low=1,
            high=len(question.labels),
        )
        for question in questions
    ]
