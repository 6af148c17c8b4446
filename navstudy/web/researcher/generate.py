from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from navcore.errors import InputError
from navstudy.models import Job, Scene
from navstudy.services.tasks import generation
from navstudy.services.tasks.access import usable_task_sets
from navstudy.web.researcher.access import researcher
from navstudy.web.researcher.study_form import offer


class OrderForm(forms.Form):
    name = forms.RegexField(r"^[^\x00-\x1f]+$", max_length=80, help_text="The new sets' names begin with this.")
    scene = forms.ChoiceField(required=False, label="Sample routes in")
    human = forms.ChoiceField(
        required=False, label="Or take routes from", help_text="Its instructions join the candidates as human-written."
    )
    count = forms.IntegerField(label="Routes", min_value=1, max_value=1000, initial=12)
    speaker = forms.ChoiceField(choices=[("trained", "The trained speaker"), ("grammar", "The grammar")])
    candidates = forms.ChoiceField(
        required=False, label="Or rank the candidates in", help_text="From any other model, on all of its routes."
    )
    audience = forms.ChoiceField(
        required=False,
        choices=[("", "Everyone"), ("plain", "Readers of plain English"), ("british", "Readers of British English")],
        help_text="What the simulated listeners know.",
    )
    seed = forms.IntegerField(min_value=0, max_value=2**31, initial=0)
    annotate = forms.BooleanField(required=False, label="Then run the detector on the results")


def generate(request: HttpRequest) -> HttpResponse:
    user, form = researcher(request), OrderForm(request.POST or None)
    scenes = [(name, name) for name in Scene.objects.order_by("name").values_list("name", flat=True)]
    sets = [("", "None"), *((name, name) for name in usable_task_sets(user))]
    offer(form, scene=[("", "No scene"), *scenes], human=sets, candidates=sets)
    if form.is_valid():
        try:
            generation.start_generation(generation.Order(**form.cleaned_data), user)
        except InputError as error:
            form.add_error(None, str(error))
        else:
            return redirect("generate")
    recent = Job.objects.filter(kind=Job.Kind.GENERATE, owner=user).reverse()[:8]
    return render(request, "researcher/generate.html", {"form": form, "jobs": recent})
