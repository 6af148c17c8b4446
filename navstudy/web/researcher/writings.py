"""The review of written instructions, and how their writers did."""

from itertools import groupby

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from navstudy.kinds.write.writings import Writing, writers_of, writings_of
from navstudy.models import Study
from navstudy.services.export import Selection
from navstudy.services.studies import written
from navstudy.services.trials.staging import stage_of
from navstudy.web.researcher.access import researcher
from navstudy.web.researcher.kind_pages import kind_page

VERDICTS = {"accept": True, "reject": False}
VIEWS = {"unreviewed": None, "accepted": True, "rejected": False}


@kind_page
def writings(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method == "POST":
        return _act(request, study)
    simulated = "simulated" in request.GET
    found = writings_of(Selection(study, simulated).counted())
    groups = {name: [writing for writing in found if writing.accepted is value] for name, value in VIEWS.items()}
    view = request.GET.get("view", "")
    view = view if view in (*VIEWS, "writers") else next((name for name in VIEWS if groups[name]), "unreviewed")
    listed: list = writers_of(found) if view == "writers" else sorted(groups[view], key=lambda w: w.trial.stimulus_id)
    page = Paginator(listed, 25).get_page(request.GET.get("page"))
    context = {
        "study": study,
        "simulated": simulated,
        "total": len(found),
        "counts": {name: len(group) for name, group in groups.items()},
        "followed": sum(writing.followed for writing in found),
        "view": view,
        "page": page,
        "rows": [] if view == "writers" else [(writing, _rooms(writing)) for writing in page],
    }
    return render(request, "researcher/writings.html", context)


def _act(request: HttpRequest, study: Study) -> HttpResponse:
    user, action = researcher(request), request.POST.get("action")
    if action == "study":
        return redirect("study", written.following_study(study, user).slug)
    if action == "tasks":
        return redirect("task-set", written.accepted_tasks(study, user).id)
    # Only what was changed on the page is saved, and "the rest" is what nobody has reviewed meanwhile.
    now = {str(writing.trial.id): writing.accepted for writing in writings_of(Selection(study).counted())}
    verdicts = {}
    for pk in now.keys() & request.POST.getlist("shown"):
        chosen = VERDICTS.get(request.POST.get(f"verdict-{pk}", ""))
        if chosen is None and action == "rest" and now[pk] is None:
            chosen = True
        if chosen is not None and chosen != VIEWS.get(request.POST.get("view", "")):
            verdicts[int(pk)] = chosen
    written.review(study, verdicts, user)
    accepted = sum(verdicts.values())
    messages.success(request, f"Accepted {accepted} and rejected {len(verdicts) - accepted}.")
    return redirect("writings", study.slug)


def _rooms(writing: Writing) -> list[str]:
    """Those that the route passes through, if the scene has labels."""
    stage = stage_of(writing.trial.stimulus_id)
    labels = (stage.scene.labels.get(viewpoint) for viewpoint in stage.task.path)
    return [room for room, _ in groupby(label.room for label in labels if label and label.room)]
