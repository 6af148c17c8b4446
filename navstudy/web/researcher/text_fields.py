"""Form fields for numbers, text of several lines, and lists."""

import re
from typing import Any

from django import forms


class Number(forms.FloatField):
    def prepare_value(self, value: Any) -> Any:
        return str(value).removesuffix(".0") if isinstance(value, float) else value


class Prose(forms.CharField):
    widget: Any = forms.Textarea({"rows": 7})

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class Lines(Prose):
    """A list with an item on each line, or on one line with semicolons, bars or commas between the items."""

    widget: Any = forms.Textarea({"rows": 2})
    separators = ["\n", "\t", ";", r"\|", ","]  # the first that occurs is the one
    joiner = "\n"

    def prepare_value(self, value: Any) -> Any:
        return self.joiner.join(map(str, value)) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        text = super().clean(value)
        separator = next((mark for mark in self.separators if re.search(mark, text)), "\n")
        return [item.strip() for item in re.split(separator, text) if item.strip()]


class WholeLines(Lines):
    """For sentences, and for a list of one, where a comma belongs to the item."""

    separators = ["\n"]


class Numbers(Lines):
    widget = forms.TextInput({"placeholder": "2, 5"})
    separators = [r"[\s,;]"]
    joiner = ", "
