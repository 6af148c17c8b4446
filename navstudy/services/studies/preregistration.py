"""A study's design and plan as a preregistration, in Markdown. It follows the questions of AsPredicted."""

from importlib.metadata import version

from navcore.errors import InputError
from navstudy.kinds import kind_of
from navstudy.models import Study
from navstudy.services.studies.analysis_plans import exclusion_rules, plan_faults, primary_measure
from navstudy.services.studies.study_file import study_file_text
from navstudy.statistics.inference import ALPHA

CAN_CHANGE = {"quota", "codes", "recruitment"}  # after launch; the codes are also secret


def preregistration(study: Study) -> str:
    config, plan = study.config, study.config.plan
    if plan is None:
        raise InputError("This study has no analysis plan.")
    if fault := next(plan_faults(config), None):
        raise InputError(fault[1])
    measure, rules, names = primary_measure(config), exclusion_rules(config), [c.name for c in config.conditions]
    others = ", ".join(other.name for other in kind_of(config).measures(config) if other != measure)
    analyses = [
        *(f"- “{name}” against “{baseline}”" for name, baseline in plan.pairs(names)),
        "",
        "Each contrast is a difference of means over trials in the primary measure, with a two-sided t-test whose "
        "variance is clustered by both participant and route. p is adjusted by Holm's method over these contrasts, "
        f"and is significant below {ALPHA:g}.",
    ]
    if len(names) == 1:
        analyses = ["The mean of the primary measure, with a 95% interval clustered by participant and route."]
    elif plan.smallest_effect:
        analyses.append(
            f"The smallest effect that matters is {measure.write_amount(plan.smallest_effect)}. Each contrast is also "
            "tested for equivalence within that, by two one-sided tests at the same level and with the same adjustment."
        )
    sections = {
        "Data collection": f"The design and this plan were frozen at launch, on {study.launched_at:%Y-%m-%d at %H:%M} "
        "UTC, before anyone could take part."
        if study.launched_at
        else "No data has been collected. The study is a draft, and this plan can change until it is launched.",
        "Hypothesis": plan.hypothesis or "Not stated.",
        "Primary measure": f"{measure.name}. {measure.about}",
        "Conditions": f"{', '.join(f'“{name}”' for name in names)}, {config.design} subjects. Routes for each "
        f"participant: {config.routes_per_participant}.",
        "Analyses": "\n".join(analyses),
        "Exclusions": "\n".join(
            [
                "Practice and check tasks are not analysed, nor is anyone who returns their submission.",
                *(f"- Excluded: {rules[rule]}" for rule in plan.exclude),
                "\nEveryone else's finished routes are analysed. Any other exclusion is reported as a departure.",
            ]
        ),
        "Sample size": f"Recruitment stops when {plan.participants:,} people who are not excluded have completed."
        if plan.participants
        else "Not stated.",
        "Exploratory analyses": f"Every other contrast, split and measure: {others}.",
        "The design in full": "\n".join(f"    {line}" for line in study_file_text(config, CAN_CHANGE).splitlines()),
    }
    body = "\n\n".join(f"## {title}\n\n{text}" for title, text in sections.items())
    return f"# Preregistration: {config.title}\n\n{body}\n\nWritten by navstudy {version('navstudy')}.\n"
