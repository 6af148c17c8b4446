from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from navstudy.kinds import kind_of
from navstudy.models import Job, Study
from navstudy.recruitment import platform_of
from navstudy.services import health, jobs
from navstudy.services.export import Selection
from navstudy.services.studies import lifecycle
from navstudy.services.studies.coverage import coverage_by_condition
from navstudy.services.studies.identical import identical_conditions
from navstudy.services.studies.preflight import launch_problems
from navstudy.services.studies.rehearsals import with_dry_run
from navstudy.services.trials.tally import tally_of
from navstudy.web.links import study_url
from navstudy.web.researcher.access import researcher, study_view


def study_list(request: HttpRequest) -> HttpResponse:
    listed = (
        lifecycle.studies_for(researcher(request))
        .filter(earlier_design_of=None)
        .select_related("owner")
        .order_by("-id")
    )
    return render(request, "researcher/studies.html", {"studies": [(study, tally_of(study)) for study in listed]})


@study_view
def overview(request: HttpRequest, study: Study) -> HttpResponse:
    if study.earlier_design_of:
        return redirect("study", study.earlier_design_of.slug)
    selection, rehearsed = Selection(study), with_dry_run(study)
    counted = selection.counted().order_by().values_list("stimulus__condition").annotate(Count("id"))
    trials, kind = dict(counted), kind_of(study.config)
    detector_job = jobs.leading(study.jobs.filter(kind=Job.Kind.ANNOTATE))
    launch_job = study.jobs.filter(kind=Job.Kind.LAUNCH).last()
    launching = bool(launch_job and launch_job.pending)
    unfrozen = not launching and (not study.launched_at or study.conditions.filter(ready=False).exists())
    context = {
        "study": study,
        "stalled": study.launched_at and unfrozen and not (detector_job and detector_job.pending),
        "link": platform_of(study).link(study_url(request, study)),
        "conditions": [(each, kind.summary(each.config), trials.get(each.id, 0)) for each in study.conditions.all()],
        "tally": tally_of(study),
        "trials": sum(trials.values()),
        "problems": launch_problems(study) if unfrozen else [],
        "coverage": {} if study.launched_at else coverage_by_condition(study),
        "task_sets": study.task_sets,
        "launch_job": launch_job,
        "obstacles": [found for found in health.problems(study) if found.stops_jobs] if launching else [],
        "faults": health.stopping_joins(study) if study.status == Study.Status.OPEN else [],
        "detector_job": detector_job,
        "dry_run_job": study.jobs.filter(kind=Job.Kind.DRY_RUN).last(),
        "rehearsed": rehearsed,
        "simulated": Selection(rehearsed, simulated=True).participants().count(),
        "identical": identical_conditions(study) if study.status == Study.Status.DRAFT else [],
        "owns": lifecycle.owns(researcher(request), study),
        "dry_run_size": min(study.config.quota or 10 * len(study.config.conditions), 200),
        "decisions": study.decisions.select_related("user", "participant").reverse()[:12],
    }
    return render(request, "researcher/overview.html", context)
