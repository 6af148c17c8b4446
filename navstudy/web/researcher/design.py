"""Making and editing studies."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from navcore.errors import InputError
from navstudy.kinds import KINDS, kind_of
from navstudy.models import Study
from navstudy.models.config import Recruitment, StudyConfig
from navstudy.services.studies import lifecycle
from navstudy.services.studies.study_file import read_study_file, study_file_text
from navstudy.services.tasks.access import usable_task_sets
from navstudy.web.researcher.access import attachment, researcher, study_view
from navstudy.web.researcher.conflicts import Conflict, base_token, check_unchanged
from navstudy.web.researcher.study_form import DesignForms
from navstudy.web.researcher.uploads import uploaded

TEMPLATES = {name: (kind, template) for kind in KINDS.values() for name, template in kind.templates.items()}


def choose(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        try:
            with uploaded(request) as path:
                config = read_study_file(path)
            return redirect("study", lifecycle.create_study(config, researcher(request)).slug)
        except InputError as error:
            messages.error(request, str(error))
    cards = {name: template for name, (_, template) in TEMPLATES.items()}
    context = {"templates": cards, "has_tasks": bool(usable_task_sets(researcher(request)))}
    return render(request, "researcher/new_study.html", context)


def from_template(request: HttpRequest, template: str) -> HttpResponse:
    """With `set` in the address, there is one condition for each task set that it names."""
    user, (kind, chosen) = researcher(request), TEMPLATES[template]
    values = {**kind.defaults, **chosen.values, "kind": kind.name}
    names = {str(task_set.id): name for name, task_set in usable_task_sets(user).items()}
    sets = [names[pk] for pk in dict.fromkeys(request.GET.getlist("set")) if pk in names][:50]
    if sets:
        values["conditions"] = [values["conditions"][0] | {"name": name, "tasks": name} for name in sets]
    initial = kind.design(slug="x", title="x", tasks="x", **values).model_dump() | {
        "slug": "",
        "title": "",
        "tasks": sets[0] if sets else "",
    }
    return _form(request, "New study", initial, None, lambda config: lifecycle.create_study(config, user))


@study_view
def clone(request: HttpRequest, study: Study) -> HttpResponse:
    """The copy gets its own codes, and none of the original's ids on a platform."""
    user, was = researcher(request), study.config.recruitment
    recruitment = Recruitment(platform=was.platform, reward=was.reward, currency=was.currency).model_dump()
    initial = study.config.model_dump() | {"slug": f"{study.slug[:45]}-copy", "codes": {}, "recruitment": recruitment}

    def save(config: StudyConfig) -> Study:
        return lifecycle.create_study(config.model_copy(update={"plan": study.config.plan}), user, cloned_from=study)

    return _form(request, "Clone a study", initial, study, save)


@study_view
def edit(request: HttpRequest, study: Study) -> HttpResponse:
    user = researcher(request)
    if study.status != Study.Status.DRAFT:
        if request.method == "POST":
            forms = DesignForms(request.POST, {}, usable_task_sets(user, study))
            forms.error = "This study was launched while you were editing. Your changes can be saved as a new study."
            return _page(request, "Clone a study", forms, study, action=reverse("clone", args=[study.slug]))
        return render(request, "researcher/frozen.html", {"study": study, "text": study_file_text(study.config)})

    @transaction.atomic
    def save(config: StudyConfig) -> Study:
        study.config = lifecycle.locked(study).config
        check_unchanged(request, _in_form(config), _in_form(study.config), kind_of(config).design)
        return lifecycle.edit_draft(study, config.model_copy(update={"plan": study.config.plan}), user)

    stored = _in_form(study.config)
    try:
        return _form(request, "", stored, study, save, base=request.POST.get("base") or base_token(stored))
    except Conflict as conflict:
        forms = DesignForms(None, conflict.merged, usable_task_sets(user, study))
        return _page(request, "", forms, study, conflict=conflict, base=base_token(_in_form(study.config)))


@study_view
def study_file(request: HttpRequest, study: Study) -> HttpResponse:
    return attachment(f"{study.slug}.toml", study_file_text(study.config))


def _in_form(config: StudyConfig) -> dict[str, Any]:
    """The analysis plan has a page of its own."""
    return config.model_dump(mode="json", exclude={"plan"})


def _form(
    request: HttpRequest,
    heading: str,
    initial: dict[str, Any],
    source: Study | None,
    save: Callable[[StudyConfig], Study],
    **context: object,
) -> HttpResponse:
    forms = DesignForms(request.POST or None, initial, usable_task_sets(researcher(request), source))
    if request.method == "POST":
        try:
            return redirect("study", save(forms.config()).slug)
        except InputError as error:
            forms.show(error)
    return _page(request, heading, forms, source, **context)


def _page(
    request: HttpRequest, heading: str, forms: DesignForms, study: Study | None, **context: object
) -> HttpResponse:
    frame = "researcher/base.html" if heading else "researcher/study.html"
    return render(
        request,
        "researcher/design.html",
        {"forms": forms, "heading": heading, "frame": frame, "study": study} | context,
    )
