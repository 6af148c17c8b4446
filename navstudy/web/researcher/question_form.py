"""The design form's rows for questions: after each route, and in the questionnaires."""

from typing import Any

from django import forms

from navstudy.models.questions import COMMON_KEYS, TYPE_KEYS
from navstudy.web.researcher.text_fields import Lines, Numbers, WholeLines

TYPES = {
    "single": "Single choice",
    "multiple": "Multiple choice",
    "number": "Number",
    "text": "Free text",
    "scale": "Scale",
    "block": "Scale block",
}


def number(label: str) -> forms.FloatField:
    return forms.FloatField(required=False, label=label, widget=forms.NumberInput({"step": "any"}))


class QuestionForm(forms.Form):
    """Each field says which types of question have it. The page shows only those, and the others are dropped."""

    id = forms.CharField(label="Column name")
    type = forms.ChoiceField(required=False, choices=[(name, TYPES[name]) for name in ("scale", "text")])
    text = forms.CharField(label="Statement or question", widget=forms.Textarea({"rows": 2}))
    optional = forms.BooleanField(required=False)
    labels = Lines(required=False, label="Scale, one label a line")

    field_order = ["id", "type", "text", "labels"]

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


class QuestionnaireForm(QuestionForm):
    field_order = ["id", "type", "text", "optional"]

    type = forms.ChoiceField(choices=TYPES.items())
    labels = Lines(required=False, label="Answers, one a line")
    items = WholeLines(required=False, label="Items, one a line")
    reverse = Numbers(required=False, label="Reversed items")
    total = forms.ChoiceField(required=False, choices=[("sum", "Sum"), ("mean", "Mean")])
    min = number("Lowest answer")
    max = number("Highest answer")
    whole = forms.BooleanField(required=False, label="Whole number")


class ScreeningForm(QuestionnaireForm):
    screen_out = WholeLines(required=False, label="Screen out these answers")
    screen_out_below = number("Screen out below")
    screen_out_above = number("Screen out above")


def _rows(form: type[forms.Form], most: int) -> Any:
    return forms.formset_factory(form, extra=0, can_delete=True, max_num=most, validate_max=True)


QUESTION_ROWS = {
    "questions": _rows(QuestionForm, 20),
    "before": _rows(ScreeningForm, 100),
    "after": _rows(QuestionnaireForm, 100),
}
