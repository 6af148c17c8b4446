from dataclasses import replace
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from navcore.errors import InputError
from navstudy.analysis.outcomes import OUTCOMES, Outcome
from navstudy.analysis.pilot import LARGEST_SD, MOST_PRECISION, read_pilot
from navstudy.analysis.plots import power_plot
from navstudy.analysis.population import Population
from navstudy.analysis.power import MOST_PARTICIPANTS, MOST_TRIALS, TARGET, Prices, Scenario, forecast
from navstudy.models import Study
from navstudy.services.studies.lifecycle import studies_for
from navstudy.web.researcher.access import researcher

HEAR, PRICES = Scenario(), Prices()
GROUPS = {
    "The effect": ["baseline", "improved", "points"],
    "The design": ["participants", "conditions", "routes", "routes_each"],
    "Variation, in log-odds": ["pilot", "participant_sd", "route_sd", "precision", "effect_sd"],
    "Cost, in your currency": ["minutes_per_route", "other_minutes", "hourly_pay", "fee"],
}


def _number(label: str, initial: float, low: float, high: float, about: str = "", whole: bool = False) -> forms.Field:
    limits = f"{low:,g} to {high:,g}. {about}".strip()
    kind: Any = forms.IntegerField if whole else forms.FloatField
    return kind(label=label, initial=round(initial, 2), min_value=low, max_value=high, help_text=limits)


class PlannerForm(forms.Form):
    points = _number("Points on the scale", 5, 2, 11, whole=True)
    participants = _number("Participants", HEAR.participants, 4, MOST_PARTICIPANTS, "In all.", whole=True)
    conditions = _number("Conditions", HEAR.conditions, 2, 10, whole=True)
    routes = _number("Routes", HEAR.routes, 2, 200, whole=True)
    routes_each = _number("Routes each", HEAR.routes_each, 1, 60, whole=True)
    pilot = forms.ModelChoiceField(
        Study.objects.none(),
        to_field_name="slug",
        required=False,
        empty_label="None: use the figures below",
        help_text="Its trials replace the figures for participants, routes and precision.",
    )
    effect_sd = _number("The effect's SD over routes", 0, 0, LARGEST_SD, "At 0, every route gains alike.")
    minutes_per_route = _number("Minutes a route", PRICES.minutes_per_route, 0.1, 60)
    other_minutes = _number("Other minutes", PRICES.other_minutes, 0, 120, "Consent, practice.")
    hourly_pay = _number("Hourly pay", PRICES.hourly_pay, 0, 100_000)
    fee = _number("Platform fee, %", round(100 * PRICES.fee, 1), 0, 100)

    def __init__(self, given: dict[str, Any], outcome: Outcome, pilots: QuerySet[Study]) -> None:
        """Whatever is not given, or does not apply, has its usual value, so a link need name only what it changes."""
        super().__init__({})
        self.outcome, usual, high = outcome, outcome.population, outcome.high or 11
        edge = 0.01 * (outcome.high or 1)
        for name, label, mean in zip(("baseline", "improved"), outcome.labels, outcome.means, strict=True):
            self.fields[name] = _number(label, mean, outcome.low + edge, high - edge)
        self.fields["participant_sd"] = _number("Participants' SD", usual.participant_sd, 0, LARGEST_SD)
        self.fields["route_sd"] = _number("Routes' SD", usual.route_sd, 0, LARGEST_SD)
        self.fields["precision"] = _number("Precision", usual.precision, 1, MOST_PRECISION, "At 1, all or nothing.")
        self.unused = {"points"} if outcome.high else set()
        self.unused |= {"precision"} if usual.precision == 1 else set()
        self.unused |= {"baseline", "conditions", "effect_sd"} if outcome.side_by_side else set()
        self.data = {
            name: given[name] if name in given and name not in self.unused else field.initial
            for name, field in self.fields.items()
        }
        pilot: Any = self.fields["pilot"]
        pilot.queryset = pilots

    def clean_pilot(self) -> Any:
        try:
            return (study := self.cleaned_data["pilot"]) and read_pilot(study, self.outcome)
        except InputError as error:
            raise forms.ValidationError(f"This study cannot be used: {error}.") from None

    def clean(self) -> None:
        if self.errors:
            return
        values = self.cleaned_data
        for name in ("baseline", "improved"):
            if not self.outcome.high and values[name] >= values["points"]:
                return self.add_error(name, "This must be below the top of the scale.")
        if values["routes_each"] > values["routes"]:
            self.add_error("routes_each", "Nobody walks a route twice, so this cannot exceed the routes.")
        elif values["participants"] < 2 * values["conditions"]:
            self.add_error("participants", "Each condition needs at least two participants.")
        elif values["participants"] * values["routes_each"] > MOST_TRIALS:
            self.add_error("participants", f"Participants × routes each can be at most {MOST_TRIALS:,}.")

    def scenario(self) -> Scenario:
        values = self.cleaned_data
        typed = Population(values["participant_sd"], values["route_sd"], precision=values["precision"])
        population = replace(values["pilot"].population if values["pilot"] else typed, effect_sd=values["effect_sd"])
        design = {name: values[name] for name in GROUPS["The design"]}
        low, high = self.outcome.low, self.outcome.high or values["points"]
        baseline, improved = ((values[name] - low) / (high - low) for name in ("baseline", "improved"))
        return Scenario(baseline, improved, population=population, side_by_side=self.outcome.side_by_side, **design)

    def prices(self) -> Prices:
        values = self.cleaned_data
        return Prices(values["minutes_per_route"], values["other_minutes"], values["hourly_pay"], values["fee"] / 100)


def page(request: HttpRequest) -> HttpResponse:
    outcome = OUTCOMES.get(request.GET.get("measure", ""), OUTCOMES["success"])
    pilots = studies_for(researcher(request)).filter(launched_at__isnull=False).order_by("-id")
    form = PlannerForm(request.GET.dict(), outcome, pilots)
    groups = {title: [form[name] for name in names if name not in form.unused] for title, names in GROUPS.items()}
    context: dict[str, Any] = {"groups": groups, "outcomes": OUTCOMES, "outcome": outcome}
    if form.is_valid():
        scenario, prices = form.scenario(), form.prices()
        context |= {
            "scenario": scenario,
            "pilot": form.cleaned_data["pilot"],
            "minutes": prices.minutes(scenario.routes_each),
            "cost": prices.cost(scenario.participants, scenario.routes_each),
            "designs": [_design(scenario, prices, within) for within in [False, True][outcome.side_by_side :]],
            "target": TARGET,
        }
    return render(request, "researcher/planner.html", context)


def _design(scenario: Scenario, prices: Prices, within: bool) -> dict[str, Any]:
    named = {"id": "within" if within else "between"}
    if within and not scenario.side_by_side and scenario.routes_each < scenario.conditions:
        return named
    found = forecast(scenario, within)
    return named | {
        "forecast": found,
        "cost": prices.cost(found.needed or 0, scenario.routes_each),
        "rows": [(point, prices.cost(point.participants, scenario.routes_each)) for point in found.curve],
        "plot": power_plot([(point.participants, point.power) for point in found.curve], TARGET),
    }
