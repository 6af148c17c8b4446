"""The design form's rows for questions: after each route, and in the questionnaires."""

from typing import Any

from django import forms

from navstudy.models.questions import COMMON_KEYS, TYPE_KEYS, Question, QuestionnaireQuestion
from navstudy.models.sections import Section
from navstudy.web.researcher.model_forms import form_of, rows_of

SCREENING = ("screen_out", "screen_out_below", "screen_out_above")


class QuestionRow(forms.Form):
    """Each field says which types of question have it. The page shows only those, and the others are dropped."""

    optional = forms.BooleanField(required=False)  # stands for `required`, so that an unticked box is the usual case

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial = {"optional": not self.initial.get("required", True), **self.initial}
        for name, field in self.fields.items():
            if types := [kind for kind, keys in TYPE_KEYS.items() if name in keys]:
                field.widget.attrs["data-types"] = " ".join(types)

    def has_changed(self) -> bool:
        """A row that was added and left empty is no question, whatever its lists are set to."""
        return bool(set(self.changed_data) - {"type", "total"})

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        kept = [*COMMON_KEYS, *TYPE_KEYS[values.get("type") or "scale"], "DELETE"]
        return {key: value for key, value in values.items() if key in kept} | {"required": not values["optional"]}


def _rows(model: type[Section], without: tuple[str, ...] = (), order: list[str] | None = None) -> Any:
    return rows_of(type("Row", (QuestionRow, form_of(model, ("required", *without))), {"field_order": order}))


FIRST_LINE = ["id", "type", "text", "optional"]
QUESTION_ROWS = {
    "questions": _rows(Question),
    "before": _rows(QuestionnaireQuestion, (), FIRST_LINE),
    "after": _rows(QuestionnaireQuestion, SCREENING, FIRST_LINE),
}
