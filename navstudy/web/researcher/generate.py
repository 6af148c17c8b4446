from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from navcore.errors import InputError
from navmodels.protocols import Role
from navstudy.models import Job
from navstudy.services import catalogue
from navstudy.services.scenes.store import StoredScenes
from navstudy.services.tasks import generation
from navstudy.services.tasks.access import usable_task_sets
from navstudy.web.researcher.access import researcher
from navstudy.web.researcher.catalogue import PromptField


class OrderForm(forms.Form):
    name = forms.RegexField(r"^[^\x00-\x1f]+$", max_length=80, help_text="The new sets' names begin with this.")
    scene = forms.ChoiceField(required=False, label="Sample routes in")
    human = forms.ChoiceField(
        required=False, label="Or take routes from", help_text="Its instructions join the candidates as human-written."
    )
    count = forms.IntegerField(label="Routes", min_value=1, max_value=1000, initial=12)
    speaker = forms.ChoiceField()
    per_route = forms.IntegerField(label="Candidates a route", min_value=1, max_value=50, initial=11, required=False)
    candidates = forms.ChoiceField(
        required=False, label="Or rank the candidates in", help_text="From any other model, on all of its routes."
    )
    listener = forms.ChoiceField(required=False, label="Ranked by")
    audience = forms.ChoiceField(
        required=False,
        choices=[
            ("", "Everyone"),
            ("plain", "Readers of plain English"),
            ("british", "Readers of British English"),
            ("few-landmarks", "People who know few things by name"),
            ("left-right", "People who confuse left and right"),
        ],
        help_text="What our listeners know.",
    )
    seed = forms.IntegerField(min_value=0, max_value=2**31, initial=0)
    annotate = forms.BooleanField(required=False, label="Then run the detector on the results")
    speaker_prompt = PromptField(label="The speaker's prompt")
    listener_prompt = PromptField(label="The listener's prompt")


ROLES: tuple[Role, ...] = ("speaker", "listener")


def generate(request: HttpRequest) -> HttpResponse:
    user, form = researcher(request), OrderForm(request.POST.copy() or None)
    scenes = [(name, name) for name in sorted(StoredScenes(user))]
    sets = [("", "None"), *((name, name) for name in usable_task_sets(user))]
    _offer(form, scene=[("", "No scene"), *scenes], human=sets, candidates=sets)
    speakers = [*generation.OUR_SPEAKERS.items(), *catalogue.choices("speaker")]
    _offer(form, speaker=speakers, listener=[("", "Our listeners"), *catalogue.choices("listener")])
    calls, prompts = "", []
    if form.is_valid():
        try:
            prompts = _fill_prompts(form)
            order = generation.Order(**{key: value for key, value in form.cleaned_data.items() if value is not None})
            if request.POST.get("agreed", "") == (calls := generation.calls_for(order, user)):
                generation.start_generation(order, user)
                return redirect("generate")
        except InputError as error:
            form.add_error(None, str(error))
    recent = Job.objects.filter(kind=Job.Kind.GENERATE, owner=user).reverse()[:8]
    context = {"form": form, "jobs": recent, "calls": calls, "prompts": prompts}
    return render(request, "researcher/generate.html", context)


def _fill_prompts(form: OrderForm) -> list[forms.BoundField]:
    """The prompts of the chosen endpoints, to be shown with the number of calls. Other models have none."""
    shown = []
    for role in ROLES:
        name, row = f"{role}_prompt", catalogue.chosen_endpoint(form.cleaned_data[role])
        prompt = (form.cleaned_data[name] or catalogue.prompt_of(row, role)) if row else ""
        form.cleaned_data[name] = form.data[name] = prompt  # type: ignore[index]
        shown += [form[name]] if row else []
    return shown


def _offer(form: forms.BaseForm, **choices: list[tuple[str, str]]) -> None:
    for name, options in choices.items():
        field = form.fields[name]
        assert isinstance(field, forms.ChoiceField)
        field.choices = options
