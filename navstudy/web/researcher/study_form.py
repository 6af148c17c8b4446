"""The design form. It only gathers values: the checks are those of a study file, so both make the same study."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.text import capfirst

from navcore.errors import InputError
from navstudy.kinds import KINDS
from navstudy.kinds.follow.conditions import NO_HIGHLIGHTS
from navstudy.models import TaskSet
from navstudy.models.config import Codes, StudyConfig
from navstudy.models.shipped import DEMOGRAPHICS
from navstudy.models.tasks import DETECTOR, GOLD
from navstudy.recruitment import PLATFORMS
from navstudy.services.languages.catalogues import language_names, name_of
from navstudy.services.studies.setting_errors import SettingsError
from navstudy.services.studies.study_file import parse_config
from navstudy.services.tasks.sources import source_names
from navstudy.web.researcher.question_form import QUESTION_ROWS
from navstudy.web.researcher.settings_form import settings_form
from navstudy.web.researcher.text_fields import Lines, Prose

MARKED = "Some fields need attention; they are marked below."


def optional(help_text: str = "", label: str | None = None) -> forms.CharField:
    return forms.CharField(required=False, help_text=help_text, label=label)


class StudyForm(forms.Form):
    kind = forms.CharField(required=False, widget=forms.HiddenInput)
    title = forms.CharField(max_length=100, help_text="Participants see this.")
    slug = forms.CharField(max_length=50, label="Name in the link", help_text="Participants see this too.")
    tasks = forms.ChoiceField(label="Tasks", help_text="The routes and their instructions.")
    practice = forms.ChoiceField(required=False, label="Practice route", help_text="Must be passed to go on.")
    practice_attempts = forms.IntegerField(min_value=1, max_value=10)
    check_tasks = forms.ChoiceField(required=False, help_text="They are mixed into each person's routes.")
    checks_per_participant = forms.IntegerField(
        required=False, min_value=1, max_value=10, help_text="Prolific allows a rejection only after two are failed."
    )
    end_on_failed_check = forms.BooleanField(
        required=False, label="Failing two checks, or the only one, ends the study"
    )
    design = forms.ChoiceField(
        choices=[("between", "Between subjects: one condition each"), ("within", "Within subjects: a Latin square")]
    )
    routes_per_participant = forms.IntegerField(min_value=1, max_value=200)
    quota = forms.IntegerField(required=False, min_value=1, help_text="Participants. Empty is no limit.")
    success_radius = forms.FloatField(label="Success radius, m")
    time_limit_minutes = forms.FloatField(label="Time limit, minutes", help_text="Then the place goes to someone else.")
    seed = forms.IntegerField(help_text="Fixes the assignment.")
    language = forms.ChoiceField(required=False, help_text="Of the pages, and of any texts that you leave unchanged.")
    consent = Prose(help_text="Markdown.")
    debrief = Prose(help_text="Markdown.")


class ConditionForm(forms.Form):
    name = forms.CharField(max_length=100)
    tasks = forms.ChoiceField(required=False, label="Instructions")
    highlights = forms.ChoiceField()
    threshold = forms.FloatField(required=False, widget=forms.NumberInput({"placeholder": "Default", "step": "any"}))
    max_highlights = forms.IntegerField(initial=3, min_value=1, label="At most")
    suggestions = forms.BooleanField(required=False)
    reasons = forms.BooleanField(required=False)
    goal_check = forms.BooleanField(required=False, initial=True)
    goal_check_limit = forms.IntegerField(
        required=False, label="Checks", widget=forms.NumberInput({"placeholder": "Any"})
    )


class RecruitmentForm(forms.Form):
    platform = forms.ChoiceField(choices=[(key, platform.name) for key, platform in PLATFORMS.items()])
    reward = forms.FloatField(required=False, label="Reward for each participant", help_text="For the hourly pay.")
    currency = forms.ChoiceField(choices=[("USD", "US dollars"), ("GBP", "Pounds sterling")])
    prolific_study_id = optional("For a study made by hand: its address there, or its id.", "Prolific study id")
    signed_entry = forms.BooleanField(required=False, label="Accept only links that Prolific has signed")
    completion_url = optional("The project's redirect URL.", "Completion URL")
    screen_out_url = optional("For those who fail the screening. Connect pays them.", "Screen-out URL")
    failed_check_url = optional(
        "For those who fail the checks. Connect does not pay them.", "Failed attention check URL"
    )
    sona_school = optional("The first part of school.sona-systems.com.", "SONA school")
    sona_experiment_id = forms.IntegerField(required=False, label="SONA experiment id")
    id_parameter = optional("Only if you have renamed it.", "Participant id parameter")
    submission_parameter = optional("Only if you have renamed it.", "Submission id parameter")


CodesForm = type("CodesForm", (forms.Form,), {exit: optional() for exit in Codes.model_fields})
Conditions = forms.formset_factory(ConditionForm, extra=0, can_delete=True, max_num=50, validate_max=True)


def given(values: Mapping[str, Any]) -> dict[str, Any]:
    """An empty field is a key that the file leaves out."""
    return {key: value for key, value in values.items() if value not in (None, "", []) and key != "DELETE"}


def mark_faults(error: SettingsError, parts: Mapping[str, Any]) -> bool:
    """Put each fault beside its field, and say whether all found a place.

    `parts` has the study's own form under "", and a form, or a list of forms, under the name of each section.
    """
    placed = True
    for place, cause in error.faults:
        form, rest = (parts[str(place[0])], place[1:]) if place and place[0] in parts else (parts.get(""), place)
        if isinstance(form, list):
            form, rest = (form[int(rest[0])], rest[1:]) if rest else (None, rest)
        field = str(rest[0]) if form is not None and rest and rest[0] in form.fields else None
        if form is None or (field is None and form is parts.get("")):
            placed = False
        else:
            form.add_error(field, f"{capfirst(cause)}.")
    return placed


def kept_rows(rows: forms.BaseFormSet) -> list[forms.BaseForm]:
    return [form for form in rows if form.cleaned_data and not form.cleaned_data.get("DELETE")]


class DesignForms:
    demographics = DEMOGRAPHICS

    def __init__(self, data: QueryDict | None, initial: Mapping[str, Any], task_sets: Mapping[str, TaskSet]) -> None:
        def part(make: Any, name: str) -> Any:
            """A form that was sent stands alone, since the draft may have changed since it was filled in."""
            return make(data, prefix=name) if data else make(initial=initial[name], prefix=name)

        self.kind = KINDS.get((data or initial).get("kind") or "", KINDS["follow"])
        self.settings = part(settings_form(self.kind.settings, Lines), "settings")
        self.study = StudyForm(data, initial=dict(initial))
        self.conditions = part(Conditions, "conditions")
        self.questions, self.before, self.after = (part(rows, name) for name, rows in QUESTION_ROWS.items())
        self.recruitment = part(RecruitmentForm, "recruitment")
        self.codes = part(CodesForm, "codes")
        self.new_condition = self.conditions.empty_form
        self.new_question = self.questions.empty_form
        self.error = ""
        # A language stays on offer even if it has no file, so that saving never changes it unseen.
        language = str((data or initial).get("language") or "en")
        sets = [(name, name) for name in task_sets]
        imported = [name for name in source_names(task_sets.values()) if name != DETECTOR]
        sources = [(NO_HIGHLIGHTS, "None"), (DETECTOR, "Detector"), (GOLD, "Gold labels"), *((s, s) for s in imported)]
        offer(
            self.study,
            tasks=[("", "Choose…"), *sets],
            practice=[("", "None"), *sets],
            language=list(({language: name_of(language)} | language_names()).items()),
            check_tasks=[("", "None"), *sets],
        )
        for form in [*self.conditions, self.new_condition]:
            offer(form, tasks=[("", "The study's"), *sets], highlights=sources)
            for name in form.fields.keys() - {*self.kind.condition.model_fields, "DELETE"}:
                del form.fields[name]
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
            | {"settings": given(self.settings.cleaned_data)}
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
            if mark_faults(error, parts):
                self.error = MARKED

    def _rows(self) -> dict[str, list[forms.BaseForm]]:
        return {rows.prefix: kept_rows(rows) for rows in (self.conditions, self.questions, self.before, self.after)}


def offer(form: forms.BaseForm, **choices: list[tuple[str, str]]) -> None:
    for name, options in choices.items():
        field = form.fields[name]
        assert isinstance(field, forms.ChoiceField)
        field.choices = options
