"""Answers to a study's questions: which are valid, and what those about each route become in the results."""

import json
import random
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import StrictInt

from navstudy.kinds.events import Refused
from navstudy.models.questions import MAX_TEXT, BaseQuestion, Question, QuestionnaireQuestion
from navstudy.statistics.measures import Measure

RouteAnswer = StrictInt | str  # a label's number on its scale, counting from 1, or a text
SIMULATED_TEXT = "Simulated answer."


def check_answer(question: BaseQuestion, answer: object) -> None:
    if not _fits(question, answer):
        raise Refused(f"that is no answer to the question {question.id}")


def check_answers(questions: Sequence[BaseQuestion], answers: Mapping[str, object]) -> None:
    """A question that was skipped has no key."""
    if answers.keys() - {question.id for question in questions}:
        raise Refused("there is no such question")
    for question in questions:
        if question.id in answers:
            check_answer(question, answers[question.id])
        elif question.required:
            raise Refused(f"the question {question.id} needs an answer")


def _fits(question: BaseQuestion, answer: Any) -> bool:
    def is_label(number: object) -> bool:
        return type(number) is int and 1 <= number <= len(question.labels)

    match question:
        case BaseQuestion(type="text"):  # PostgreSQL stores no NUL
            return isinstance(answer, str) and bool(answer.strip()) and len(answer) <= MAX_TEXT and "\0" not in answer
        case QuestionnaireQuestion(type="multiple"):
            return isinstance(answer, list) and all(map(is_label, answer)) and 0 < len(set(answer)) == len(answer)
        case QuestionnaireQuestion(type="number"):
            low, high = number_range(question)
            return type(answer) in (int, float) and low <= answer <= high and (not question.whole or answer % 1 == 0)
    return is_label(answer)


def number_range(question: QuestionnaireQuestion) -> tuple[float, float]:
    """Without limits of its own, a number stays within what every spreadsheet holds exactly."""
    return -1e15 if question.min is None else question.min, 1e15 if question.max is None else question.max


def scales(questions: Sequence[Question]) -> list[Question]:
    return [question for question in questions if question.type == "scale"]


def simulated_answer(question: BaseQuestion, chance: random.Random) -> Any:
    return SIMULATED_TEXT if question.type == "text" else chance.randint(1, len(question.labels))


def numbered_labels(question: BaseQuestion) -> str:
    return ", ".join(f"{number} {label}" for number, label in enumerate(question.labels, 1))


def rating_columns(questions: Sequence[Question]) -> dict[str, str]:
    return {
        f"{'text' if question.type == 'text' else 'rating'}_{question.id}": f"“{question.text}” "
        + (numbered_labels(question) or "In their own words")
        for question in questions
    }


def rating_values(answers: Mapping[str, Any]) -> dict[str, Any]:
    return {f"{'text' if isinstance(answer, str) else 'rating'}_{key}": answer for key, answer in answers.items()}


def answers_line(answers: Mapping[str, Any]) -> str:
    """For one cell, with texts in quotes."""
    return " ".join(f"{key}={json.dumps(answer, ensure_ascii=False)}" for key, answer in answers.items())


def rating_measures(questions: Sequence[Question]) -> list[Measure]:
    return [
        Measure(
            f"rating_{question.id}",
            f"Rating: {question.id}",
            f"“{question.text}” From 1 ({question.labels[0]}) to {len(question.labels)} ({question.labels[-1]}).",
            low=1,
            high=len(question.labels),
        )
        for question in scales(questions)
    ]
