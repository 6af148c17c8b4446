"""The Plan page. It is apart from the design form because its choices are that form's conditions and questions."""

from itertools import permutations
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from navcore.errors import InputError
from navstudy.kinds import kind_of
from navstudy.models import Study
from navstudy.models.config import StudyConfig
from navstudy.models.plan import AnalysisPlan
from navstudy.services.studies import lifecycle
from navstudy.services.studies.analysis_plans import exclusion_rules, plan_faults, usual_baseline
from navstudy.services.studies.preregistration import preregistration
from navstudy.services.studies.setting_errors import SettingsError
from navstudy.services.studies.study_file import parse_config
from navstudy.web.researcher.access import attachment, researcher, study_view
from navstudy.web.researcher.conflicts import Conflict, base_token, check_unchanged
from navstudy.web.researcher.model_forms import form_of
from navstudy.web.researcher.study_form import given, mark_faults

MOST_LISTED = 8  # conditions whose every pair is offered


class PlanForm(form_of(AnalysisPlan)):  # type: ignore[misc]
    def __init__(self, data: Any, config: StudyConfig, plan: AnalysisPlan | None) -> None:
        names, measures = [c.name for c in config.conditions], kind_of(config).measures(config)
        self.factors = {measure.key: measure.factor for measure in measures}
        planned = [pair for pair in plan.pairs(names) if set(pair) <= set(names)] if plan and plan.contrasts else []
        offered = [pair for pair in permutations(names, 2) if names.index(pair[0]) > names.index(pair[1])]
        pairs = [*planned, *(pair for pair in offered if len(names) <= MOST_LISTED and pair[::-1] not in planned)]
        self.pairs = {f"{name} − {baseline}": (name, baseline) for name, baseline in pairs}
        initial: dict[str, Any] = {"baseline": usual_baseline(config), "participants": config.quota}
        if plan:
            factor = self.factors.get(plan.measure or measures[0].key, 1)
            initial = dict(plan) | {
                "smallest_effect": plan.smallest_effect and round(plan.smallest_effect * factor, 9),
                "contrasts": list(self.pairs)[: len(planned)],
            }
        super().__init__(data, initial=initial)
        offers = {
            "measures": {measure.key: measure.label for measure in measures},
            "conditions": {name: name for name in names},
            "pairs": {label: label for label in self.pairs},
            "rules": exclusion_rules(config),
        }
        self.offer(offers)

    def values(self) -> dict[str, Any]:
        values = given(self.cleaned_data)
        if "smallest_effect" in values:
            values["smallest_effect"] /= self.factors[values.get("measure") or next(iter(self.factors))]
        return values | {"contrasts": [self.pairs[label] for label in self.cleaned_data["contrasts"]]}


@study_view
def page(request: HttpRequest, study: Study) -> HttpResponse:
    config = study.config
    form = PlanForm(request.POST or None, config, config.plan)
    context: dict[str, Any] = {"study": study, "base": request.POST.get("base") or base_token(_stored(study))}
    if request.method == "POST" and ("remove" in request.POST or form.is_valid()):
        try:
            _save(request, study, None if "remove" in request.POST else form.values())
        except SettingsError as error:
            mark_faults(error, {"plan": form})
        except Conflict as conflict:
            form = PlanForm(None, study.config, AnalysisPlan(**conflict.merged))
            context |= {"conflict": conflict, "base": base_token(_stored(study))}
        else:
            messages.success(request, "The plan is removed." if "remove" in request.POST else "The plan is saved.")
            return redirect("plan", study.slug)
    faults = [cause for _, cause in plan_faults(config)]
    text = preregistration(study) if config.plan and not faults else ""
    return render(request, "researcher/plan.html", context | {"form": form, "faults": faults, "text": text})


@transaction.atomic
def _save(request: HttpRequest, study: Study, values: dict[str, Any] | None) -> None:
    current = lifecycle.locked(study)
    study.config, config = current.config, parse_config(current.stored_config | {"plan": values})
    if current.status != Study.Status.DRAFT:
        raise InputError("The study has been launched, so its plan is frozen.")
    if faults := list(plan_faults(config)):
        raise SettingsError(faults)
    if config.plan:
        check_unchanged(request, config.plan.model_dump(mode="json"), _stored(current), AnalysisPlan)
    lifecycle.edit_draft(current, config, researcher(request))


def _stored(study: Study) -> dict[str, Any]:
    return (study.config.plan or AnalysisPlan()).model_dump(mode="json")


@study_view
def download(request: HttpRequest, study: Study) -> HttpResponse:
    return attachment(f"{study.slug}-preregistration.md", preregistration(study))
