"""Forms derived from the models of a study's design. The models check the values, so the fields only gather them."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cache
from typing import Any, ClassVar

from django import forms

from navstudy.models.sections import Section
from navstudy.web.researcher.text_fields import Lines, Number, Numbers, Prose, WholeLines

Schema = dict[str, Any]  # a key's JSON Schema, with the hints of `setting`
PLAIN: dict[str, type[forms.Field]] = {
    "integer": forms.IntegerField,
    "number": Number,
    "boolean": forms.BooleanField,
    "string": forms.CharField,
}
LIMITS = {"minimum": "min", "maximum": "max", "maxLength": "maxlength"}  # and their attributes in HTML


class SectionField(forms.BoundField):
    form: SectionForm

    @property
    def platforms(self) -> str:
        return str(self.form.schemas.get(self.name, {}).get("platforms", ""))


class SectionForm(forms.Form):
    schemas: ClassVar[Mapping[str, Schema]]
    bound_field_class = SectionField

    def offer(self, offers: Mapping[str, Mapping[str, str]]) -> None:
        """Fill each list with what its key `offers`, after its fixed options."""
        for name, schema in self.schemas.items():
            if "offers" in schema and isinstance(field := self.fields.get(name), forms.ChoiceField):
                field.choices = [*_fixed_options(schema), *offers[schema["offers"]].items()]

    @property
    def groups(self) -> dict[str, list[forms.BoundField]]:
        groups = defaultdict(list)
        for field in self.visible_fields():
            groups[self.schemas[field.name].get("group", "main")].append(field)
        return dict(groups)


@cache
def form_of(model: type[Section], without: Collection[str] = ()) -> type[SectionForm]:
    """A field for each key, except those that hold sections of their own."""
    properties = model.model_json_schema()["properties"]
    schemas = {name: _plain(schema) for name, schema in properties.items() if name not in without}
    schemas = {name: schema for name, schema in schemas.items() if "$ref" not in schema.get("items", schema)}
    fields = {name: _field(schema) for name, schema in schemas.items()}
    return type(f"{model.__name__}Form", (SectionForm,), {"schemas": schemas, **fields})


def rows_of(form: type[forms.Form]) -> Any:
    """For a list of sections, whose length the model checks."""
    return forms.formset_factory(form, extra=0, can_delete=True)


def _plain(schema: Schema) -> Schema:
    """A key that can be None is described by its other type."""
    return schema.get("anyOf", [{}])[0] | schema


def _field(schema: Schema) -> forms.Field:
    needed = "anyOf" not in schema and schema["type"] not in ("boolean", "array")
    usual: dict[str, Any] = {"label": schema["title"], "help_text": schema.get("description", ""), "required": needed}
    usual["initial"] = schema.get("default")
    if schema["type"] == "array":
        if "offers" in schema:
            return forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple, **usual)
        lines = WholeLines if schema.get("sentences") else Lines
        return (Numbers if schema["items"]["type"] == "integer" else lines)(**usual)
    if "enum" in schema or "offers" in schema:
        return forms.ChoiceField(choices=_fixed_options(schema), **usual)
    if "rows" in schema:
        return Prose(widget=forms.Textarea({"rows": schema["rows"]}), **usual)
    field = PLAIN[schema["type"]](**usual)
    attributes = LIMITS | {"placeholder": "placeholder"}
    field.widget.attrs |= {attribute: schema[key] for key, attribute in attributes.items() if key in schema}
    return field


def _fixed_options(schema: Schema) -> list[tuple[str, str]]:
    empty = [("", schema["placeholder"])] if "placeholder" in schema else []
    return [*empty, *schema.get("options", {}).items()]
