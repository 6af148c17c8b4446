"""The Models page, and the form that runs one of its models. Only admins set addresses, keys and weights."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db import IntegrityError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.debug import sensitive_post_parameters

from navcore.errors import InputError
from navmodels import plugins
from navmodels.endpoint.address import MOST_CONCURRENCY, check_url, is_local
from navmodels.endpoint.prompts import PROMPTS
from navmodels.views import SIZES
from navstudy.models import RegisteredModel, Scene, Study, TaskSet
from navstudy.services import catalogue
from navstudy.services.tasks import model_runs
from navstudy.web.researcher.access import researcher
from navstudy.web.researcher.uploads import uploaded

Kind = RegisteredModel.Kind
MOST_PROMPT = 20_000
TAKEN = "Another model has this name."


def name_field(**more: Any) -> forms.RegexField:
    return forms.RegexField(r"^[^\x00-\x1f]+$", max_length=100, strip=True, **more)


class PromptField(forms.CharField):
    def __init__(self, **more: Any) -> None:
        super().__init__(required=False, max_length=MOST_PROMPT, widget=forms.Textarea({"rows": 7}), **more)

    def to_python(self, value: Any) -> str:
        """Browsers send other line ends, which would make the same prompt miss the cache."""
        return (super().to_python(value) or "").replace("\r\n", "\n")


class EndpointForm(forms.ModelForm):
    name = name_field(help_text="What researchers will see.", error_messages={"unique": TAKEN})
    url = forms.CharField(label="Address", max_length=500, help_text="Such as http://127.0.0.1:8000/v1")
    served_as = name_field(label="Model", help_text="Its name on that server.")
    key = forms.CharField(
        label="API key",
        required=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="Only if the server wants one. It is stored encrypted, and never shown again.",
    )

    class Meta:
        model = RegisteredModel
        fields = ["name", "url", "served_as"]

    def clean_url(self) -> str:
        try:
            check_url(self.cleaned_data["url"])
        except InputError as error:
            raise forms.ValidationError(f"{str(error).capitalize()}.") from None
        return self.cleaned_data["url"].rstrip("/")


class SettingsForm(EndpointForm):
    concurrency = forms.IntegerField(label="Calls at once", min_value=1, max_value=MOST_CONCURRENCY)
    picture_size = forms.IntegerField(min_value=0, max_value=SIZES[1], help_text="In pixels. 0 sends no pictures.")
    parameters = forms.JSONField(
        required=False, widget=forms.TextInput, help_text='JSON that joins each request, such as {"max_tokens": 4000}'
    )
    allowed_scenes = forms.ModelMultipleChoiceField(
        Scene.objects.exclude(panoramas={}).only("name").order_by("name"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    detector, speaker, listener = (PromptField(label=f"As a {role}") for role in PROMPTS)

    class Meta(EndpointForm.Meta):
        fields = [*EndpointForm.Meta.fields, "concurrency", "picture_size", "parameters", "allowed_scenes"]

    def clean_picture_size(self) -> int:
        if 0 < self.cleaned_data["picture_size"] < SIZES[0]:
            raise forms.ValidationError(f"Give 0, or at least {SIZES[0]}.")
        return self.cleaned_data["picture_size"]

    def clean_parameters(self) -> Any:
        return self.cleaned_data["parameters"] or {}


class CheckpointForm(forms.Form):
    name = name_field()
    kind = forms.ChoiceField(choices=Kind.choices[1:], label="It is a")


class RunForm(forms.Form):
    name = name_field(label="Name of the results", help_text="They replace any of that name.")
    prompt = PromptField(
        help_text="The route or the ways on, and the instruction, follow it. It is stored with the results."
    )


def _admins_only(request: HttpRequest) -> None:
    if not researcher(request).is_superuser:
        raise PermissionDenied


def _save(form: EndpointForm, request: HttpRequest) -> bool:
    try:
        moved = catalogue.save_endpoint(
            form.instance, form.cleaned_data["key"], form.cleaned_data.get("allowed_scenes", [])
        )
    except (InputError, IntegrityError) as error:
        form.add_error(None, str(error) if isinstance(error, InputError) else TAKEN)
        return False
    forgotten = " The address changed, so its earlier key and the scenes allowed for it are forgotten." * moved
    messages.success(request, f"Saved {form.instance.name}.{forgotten}")
    return True


@sensitive_post_parameters("key")
def model_list(request: HttpRequest) -> HttpResponse:
    adding = request.POST.get("add") if request.method == "POST" else None
    endpoint = EndpointForm(request.POST if adding == "endpoint" else None)
    checkpoint = CheckpointForm(request.POST if adding == "checkpoint" else None, auto_id="checkpoint_%s")
    if request.method == "POST":
        _admins_only(request)
    if endpoint.is_valid() and _save(endpoint, request):
        return redirect("model", endpoint.instance.id)
    if checkpoint.is_valid():
        try:
            if catalogue.registered().filter(name=checkpoint.cleaned_data["name"]).exists():
                raise InputError(TAKEN)
            with uploaded(request) as path:
                row = catalogue.add_checkpoint(**checkpoint.cleaned_data, weights=path.read_bytes())
        except InputError as error:
            checkpoint.add_error(None, str(error))
        else:
            catalogue.start_trying(row, researcher(request))
            return redirect("model", row.id)
    context = {
        "models": [(row, row.url and is_local(row.url)) for row in catalogue.registered()],
        "packages": [(name, role) for role in PROMPTS for name in plugins.installed(role)],
        "endpoint": endpoint,
        "checkpoint": checkpoint,
    }
    return render(request, "researcher/catalogue.html", context)


@sensitive_post_parameters("key")
def model(request: HttpRequest, pk: int) -> HttpResponse:
    _admins_only(request)
    row = get_object_or_404(catalogue.registered(), id=pk)
    if "delete" in request.POST:
        row.delete()
        messages.success(request, f"Removed {row.name}. What it has said of task sets stays.")
        return redirect("models")
    if "try" in request.POST:
        catalogue.start_trying(row, researcher(request))
        return redirect("model", pk)
    context: dict[str, Any] = {
        "model": row,
        "local": row.url and is_local(row.url),
        "job": catalogue.trials_of(row).last(),
    }
    if row.kind == Kind.ENDPOINT:
        prompts: dict[str, Any] = {role: catalogue.prompt_of(row, role) for role in PROMPTS}
        context["form"] = form = SettingsForm(
            request.POST or None, instance=catalogue.registered().get(id=pk), initial=prompts
        )
        if form.is_valid():
            typed = {role: form.cleaned_data[role] for role in PROMPTS}
            form.instance.prompts = {role: text for role, text in typed.items() if text not in ("", PROMPTS[role])}
            if _save(form, request):
                return redirect("model", pk)
    return render(request, "researcher/model.html", context)


def run_page(
    request: HttpRequest, subject: TaskSet | Study, context: dict[str, Any], done: HttpResponse
) -> HttpResponse:
    """An endpoint's run starts only once the researcher has seen how many calls this very prompt makes."""
    role = model_runs.role_for(subject)
    choice, names = request.GET.get("model", ""), dict(catalogue.choices(role))
    if choice not in names:
        raise InputError("That model has been removed from the Models page.")
    row = catalogue.chosen_endpoint(choice)
    initial = {"name": names[choice], "prompt": catalogue.prompt_of(row, role) if row else ""}
    form = RunForm(request.POST if request.method == "POST" else None, initial=initial)
    run, calls, problem = model_runs.Run(choice, **(form.cleaned_data if form.is_valid() else initial)), "", ""
    try:
        calls = model_runs.calls_for(subject, run)
        if form.is_valid() and request.POST.get("agreed", "") == calls:
            model_runs.start_run(subject, run, researcher(request))
            return done
    except InputError as error:
        problem = str(error)
    shown = {"form": form, "name": names[choice], "role": role, "endpoint": row, "calls": calls, "problem": problem}
    return render(request, "researcher/run_model.html", context | shown)
