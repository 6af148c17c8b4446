"""What a questionnaire asks, and what its answers mean."""

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from navstudy.kinds.questions import number_range, simulated_answer
from navstudy.models.questions import QuestionnaireQuestion as Question

Answers = Mapping[str, Any]  # as stored: by the id of each question or item, with a label as its number


def asked(questions: Sequence[Question]) -> Iterator[Question]:
    """The questions that take an answer: a block is asked as one scale for each item."""
    for question in questions:
        if question.type != "block":
            yield question
        for name, text in zip(question.item_ids, question.items, strict=True):
            yield question.model_copy(update={"id": name, "text": text, "type": "scale", "items": []})


def total(block: Question, answers: Answers) -> float | None:
    """None if an item was skipped. On a five-point scale, a reversed item scores 6 less its answer."""
    if not all(name in answers for name in block.item_ids):
        return None
    scores = [
        len(block.labels) + 1 - answers[name] if number in block.reverse else answers[name]
        for number, name in enumerate(block.item_ids, 1)
    ]
    return sum(scores) / len(scores) if block.total == "mean" else sum(scores)


def value_of(question: Question, answers: Answers) -> str | float | list[str] | None:
    """A choice is its label or labels, a scale its number, and a block its total. None was skipped."""
    if question.type == "block":
        return total(question, answers)
    answer = answers.get(question.id)
    if answer is None or question.type not in ("single", "multiple"):
        return answer
    return question.labels[answer - 1] if question.type == "single" else labels_chosen(question, answers)


def labels_chosen(question: Question, answers: Answers) -> list[str]:
    answer = answers.get(question.id, [])
    return [question.labels[number - 1] for number in sorted(answer if isinstance(answer, list) else [answer])]


def screens_out(question: Question, answers: Answers) -> bool:
    if question.screen_out:
        return not set(question.screen_out).isdisjoint(labels_chosen(question, answers))
    value, below, above = value_of(question, answers), question.screen_out_below, question.screen_out_above
    return isinstance(value, int | float) and (
        (below is not None and value < below) or (above is not None and value > above)
    )


def simulated_answers(questions: Sequence[Question], chance: random.Random) -> dict[str, Any]:
    """Random, but never such as to screen out, if the design lets anyone pass."""
    answers: dict[str, Any] = {}
    for question in questions:
        if question.type == "block":
            answers |= _simulated_block(question, chance)
        elif question.type == "number":
            answers[question.id] = _simulated_number(question, chance)
        elif question.type == "text":
            answers[question.id] = simulated_answer(question, chance)
        else:
            passing = [number for number, label in enumerate(question.labels, 1) if label not in question.screen_out]
            several = sorted(chance.sample(passing, chance.randint(1, min(3, len(passing)))))
            answers[question.id] = several if question.type == "multiple" else chance.choice(passing)
    return answers


def _simulated_number(question: Question, chance: random.Random) -> float:
    low, high = number_range(question)
    low = low if question.screen_out_below is None else max(low, question.screen_out_below)
    high = high if question.screen_out_above is None else min(high, question.screen_out_above)
    low = max(low, min(0, high))
    high = min(high, low + 100)
    first, last = math.ceil(low), math.floor(high)
    return chance.randint(first, last) if first <= last else low


def _simulated_block(block: Question, chance: random.Random) -> dict[str, int]:
    """Items move a point at a time towards the totals that pass."""
    points = len(block.labels)
    answers = {name: chance.randint(1, points) for name in block.item_ids}
    for number, name in list(enumerate(block.item_ids, 1)) * points:
        if not screens_out(block, answers):
            break
        too_low = block.screen_out_below is not None and (total(block, answers) or 0) < block.screen_out_below
        step = 1 if too_low != (number in block.reverse) else -1
        answers[name] = min(points, max(1, answers[name] + step))
    return answers
