from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from navcore.errors import InputError
from navstudy.kinds import kind_of
from navstudy.models import Participant, Study
from navstudy.services.export import Selection
from navstudy.services.trials import exclusions
from navstudy.services.trials.quality import flags_of
from navstudy.services.trials.questionnaires import listed_answers
from navstudy.web.researcher.access import researcher, study_view

VIEWS = ("everyone", "flagged", "excluded", "simulated")


@study_view
def participant_list(request: HttpRequest, study: Study) -> HttpResponse:
    view, wanted = request.GET.get("view", "everyone"), request.GET.get("q", "").replace("\0", "").strip()
    people = Participant.objects.with_standing(study).filter(kind=Selection(study, simulated=view == "simulated").kind)
    if wanted:
        people = people.filter(Q(pseudonym__iexact=wanted) | Q(external_id=wanted) | Q(submission_id=wanted))
    if view == "flagged":
        people = people.filter(id__in=flags_of(people))
    elif view == "excluded":
        people = people.exclude(exclusion="")
    page = Paginator(people.select_related("condition").reverse(), 50).get_page(request.GET.get("page"))
    shown = Participant.objects.filter(id__in=[person.id for person in page])
    flags, route = flags_of(shown), Q(trials__stimulus__role="route")
    counts = shown.annotate(
        walked=Count("trials", filter=route & Q(trials__answered=True)),
        reached=Count("trials", filter=route & Q(trials__success=True)),
    ).in_bulk()
    rows = [(person, counts.get(person.id), flags.get(person.id, [])) for person in page]
    context = {"study": study, "page": page, "rows": rows, "view": view, "views": VIEWS, "wanted": wanted}
    return render(request, "researcher/participants.html", context)


@study_view
def participant(request: HttpRequest, study: Study, pseudonym: str) -> HttpResponse:
    person = get_object_or_404(study.participants, pseudonym=pseudonym)
    flags = flags_of(study.participants.filter(id=person.id)).get(person.id, [])
    context = {
        "study": study,
        "person": person,
        "flags": [kind_of(study.config).flags[flag] for flag in flags],
        "trials": person.trials.select_related("stimulus__task", "stimulus__condition"),
        "answers": listed_answers(person),
        "decisions": person.decisions.select_related("user").reverse(),
    }
    return render(request, "researcher/participant.html", context)


@require_POST
@study_view
def decide(request: HttpRequest, study: Study, pseudonym: str, action: str) -> HttpResponse:
    person, user = get_object_or_404(study.participants, pseudonym=pseudonym), researcher(request)
    if action == "exclude":
        exclusions.exclude(person, request.POST.get("reason", ""), user)
    elif action == "reinstate":
        exclusions.reinstate(person, user)
    elif request.POST.get("confirm", "").strip().upper() != person.pseudonym:
        raise InputError(f"Type {person.pseudonym} to confirm. Nothing was erased.")
    else:
        exclusions.erase(person, user)
        messages.success(request, "The participant's data is erased. Earlier exports and backups still hold it.")
        return redirect("participants", study.slug)
    return redirect("participant", study.slug, pseudonym)
