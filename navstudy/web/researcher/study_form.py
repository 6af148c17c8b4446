"""The design form. It only gathers values: the checks are those of a study file, so both make the same study."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.text import capfirst

from navcore.errors import InputError
from navstudy.kinds import KINDS
from navstudy.models import TaskSet
from navstudy.models.config import Codes, Recruitment, StudyConfig
from navstudy.models.sections import label_of
from navstudy.models.shipped import DEMOGRAPHICS
from navstudy.models.tasks import DETECTOR
from navstudy.recruitment import PLATFORMS
from navstudy.services.languages.catalogues import language_names, name_of
from navstudy.services.studies.setting_errors import Place, SettingsError
from navstudy.services.studies.study_file import parse_config
from navstudy.services.tasks.sources import source_names
from navstudy.web.researcher.model_forms import form_of, rows_of
from navstudy.web.researcher.question_form import QUESTION_ROWS

MARKED = "Some fields need attention; they are marked below."
RecruitmentForm, CodesForm = form_of(Recruitment), form_of(Codes)
PLATFORM_NAMES = {"platforms": {key: platform.name for key, platform in PLATFORMS.items()}}


def given(values: Mapping[str, Any]) -> dict[str, Any]:
    """An empty field is a key that the file leaves out."""
    return {key: value for key, value in values.items() if value not in (None, "", []) and key != "DELETE"}


def mark_faults(error: SettingsError, parts: Mapping[str, Any]) -> list[tuple[Place, str]]:
    """Put each fault beside its field, and give those that have none.

    `parts` has the study's own form under "", and a form, or a list of forms, under the name of each section.
    """
    unplaced = []
    for place, cause in error.faults:
        form, rest = (parts[str(place[0])], place[1:]) if place and place[0] in parts else (parts.get(""), place)
        if isinstance(form, list):
            form, rest = (form[int(rest[0])], rest[1:]) if rest else (None, rest)
        field = str(rest[0]) if form is not None and rest and rest[0] in form.fields else None
        if form is None or (field is None and form is parts.get("")):
            unplaced.append((place, cause))
        else:
            form.add_error(field, f"{capfirst(cause)}.")
    return unplaced


def kept_rows(rows: forms.BaseFormSet) -> list[forms.BaseForm]:
    return [form for form in rows if form.cleaned_data and not form.cleaned_data.get("DELETE")]


class DesignForms:
    demographics = DEMOGRAPHICS

    def __init__(self, data: QueryDict | None, initial: Mapping[str, Any], task_sets: Mapping[str, TaskSet]) -> None:
        def part(make: Any, name: str) -> Any:
            """A form that was sent stands alone, since the draft may have changed since it was filled in."""
            return make(data, prefix=name) if data else make(initial=initial[name], prefix=name)

        self.kind = KINDS.get((data or initial).get("kind") or "", KINDS["follow"])
        self.settings = part(form_of(self.kind.settings), "settings")
        self.study = form_of(self.kind.design, ("kind",))(data, initial=dict(initial))
        self.conditions = part(rows_of(form_of(self.kind.condition)), "conditions")
        self.questions, self.before, self.after = (part(rows, name) for name, rows in QUESTION_ROWS.items())
        self.recruitment = part(RecruitmentForm, "recruitment")
        self.codes = part(CodesForm, "codes")
        self.new_condition = self.conditions.empty_form
        self.new_question = self.questions.empty_form
        self.error = ""
        # A language stays on offer even if it has no file, so that saving never changes it unseen.
        language = str((data or initial).get("language") or "en")
        offers = PLATFORM_NAMES | {
            "task sets": {name: name for name in task_sets},
            "sources": {name: name for name in source_names(task_sets.values()) if name != DETECTOR},
            "languages": {language: name_of(language)} | language_names(),
        }
        for form in [self.study, self.settings, self.recruitment, *self.conditions, self.new_condition]:
            form.offer(offers)
        for form in [self.study, *self.questions, self.new_question]:
            for name in self.kind.fixed:
                form.fields.pop(name, None)

    def config(self) -> StudyConfig:
        parts: list[Any] = [self.study, self.settings, self.conditions, self.recruitment, self.codes]
        parts += [self.questions, self.before, self.after]
        if not all([part.is_valid() for part in parts]):  # noqa: C419 (every part must show its errors)
            raise InputError(MARKED)
        return parse_config(
            given(self.study.cleaned_data)
            | {name: [given(row.cleaned_data) for row in rows] for name, rows in self._rows().items()}
            | {"kind": self.kind.name, "settings": given(self.settings.cleaned_data)}
            | {"recruitment": given(self.recruitment.cleaned_data), "codes": given(self.codes.cleaned_data)}
        )

    def show(self, error: InputError) -> None:
        self.error = str(error)
        if isinstance(error, SettingsError):
            parts = {
                "": self.study,
                "settings": self.settings,
                "recruitment": self.recruitment,
                "codes": self.codes,
            } | self._rows()
            unplaced = mark_faults(error, parts)
            named = (": ".join(filter(None, [label_of(self.kind.design, at), cause])) for at, cause in unplaced)
            self.error = next(named, MARKED)

    def _rows(self) -> dict[str, list[forms.BaseForm]]:
        return {rows.prefix: kept_rows(rows) for rows in (self.conditions, self.questions, self.before, self.after)}
