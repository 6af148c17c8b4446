"""A question as the browser is told of it: in the study's language, and with nothing of scoring or screening."""

from typing import Literal, NotRequired, TypedDict, cast

from navstudy.kinds.questions import number_range
from navstudy.models.questions import MAX_TEXT, BaseQuestion, QuestionnaireQuestion
from navstudy.services.languages.activation import as_read
from navstudy.web.filters import markdown_line

QuestionType = Literal["scale", "single", "multiple", "number", "text"]


class Question(TypedDict):
    id: str
    type: QuestionType
    html: str
    labels: list[str]
    required: bool
    min: NotRequired[float]
    max: NotRequired[float]  # of a number, or of a text's length
    whole: NotRequired[bool]


def told_question(question: BaseQuestion) -> Question:
    told: Question = {
        "id": question.id,
        "type": cast(QuestionType, question.type),
        "html": str(markdown_line(*as_read(question.text))),
        "labels": as_read(*question.labels),
        "required": question.required,
    }
    if question.type == "text":
        told["max"] = MAX_TEXT
    elif isinstance(question, QuestionnaireQuestion) and question.type == "number":
        (told["min"], told["max"]), told["whole"] = number_range(question), question.whole
    return told
