"""A kind's own part of the design form, derived from the model of its settings."""

from typing import get_origin

from django import forms

from navstudy.models.sections import Section


def settings_form(model: type[Section], lines: type[forms.Field]) -> type[forms.Form]:
    """The model checks the values, so the fields only gather them. `lines` is the field for a list."""
    by_type: dict[object, type[forms.Field]] = {
        int: forms.IntegerField,
        float: forms.FloatField,
        bool: forms.BooleanField,
        str: forms.CharField,
    }
    fields = {
        name: (lines if get_origin(field.annotation) is list else by_type[field.annotation])(
            required=False, label=field.title, help_text=field.description or ""
        )
        for name, field in model.model_fields.items()
    }
    return type("SettingsForm", (forms.Form,), fields)
