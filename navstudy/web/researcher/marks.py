"""Where people marked an instruction differently, a researcher settles it."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render

from navcore.spans import Span, segments
from navstudy.kinds.mark.stage import words_in
from navstudy.kinds.mark.votes import Ballot, ballots_of
from navstudy.models import Study
from navstudy.services.export import Selection
from navstudy.services.studies import voted
from navstudy.web.researcher.access import back, cleaned, researcher
from navstudy.web.researcher.kind_pages import kind_page

VIEWS = {"open": "No verdict", "disputed": "Decided by vote", "agreed": "All agree", "settled": "Settled"}


class SettleForm(forms.Form):
    stimulus = forms.IntegerField(min_value=1, max_value=2**62)


@kind_page
def marks(request: HttpRequest, study: Study) -> HttpResponseBase:
    if request.method == "POST":
        return _act(request, study)
    simulated = "simulated" in request.GET
    counted = Selection(study, simulated).counted()
    ballots = ballots_of(counted)
    groups = {name: [ballot for ballot in ballots if _view_of(ballot) == name] for name in VIEWS}
    view = request.GET.get("view", "")
    view = view if view in VIEWS else next((name for name in VIEWS if groups[name]), "open")
    page = Paginator(groups[view], 15).get_page(request.GET.get("page"))
    trials = counted.filter(stimulus__in=[ballot.stimulus for ballot in page])
    examples = {trial.stimulus_id: trial for trial in trials.select_related("participant").defer("progress")}
    context = {
        "study": study,
        "simulated": simulated,
        "total": len(ballots),
        "labelled": len(ballots) - len(groups["open"]),
        "views": [(name, label, len(groups[name])) for name, label in VIEWS.items()],
        "view": view,
        "page": page,
        "cards": [_card(ballot) | {"trial": examples.get(ballot.stimulus.id)} for ballot in page],
    }
    return render(request, "researcher/marks.html", context)


def _act(request: HttpRequest, study: Study) -> HttpResponseBase:
    user, action = researcher(request), request.POST.get("action")
    if action == "tasks":
        sets = voted.labelled_tasks(study, user)
        messages.success(request, f"The gold labels are in: {', '.join(each.name for each in sets)}.")
        return redirect("task-set", sets[0].id)
    chosen = None if action == "vote" else request.POST.getlist("chosen")
    voted.settle(study, cleaned(SettleForm(request.POST))["stimulus"], chosen, request.POST.get("seen", ""), user)
    messages.success(request, "Your decision is taken back." if chosen is None else "Your decision is saved.")
    return back(request, "marks", study.slug)


def _view_of(ballot: Ballot) -> str:
    if ballot.settled is not None:
        return "settled"
    return "open" if ballot.gold is None else "disputed" if ballot.disputed else "agreed"


def _card(ballot: Ballot) -> dict[str, Any]:
    text, people = ballot.stimulus.task.instruction, len(ballot.answers)
    words = [Span(*word) for word in ballot.stimulus.content["words"]]
    standing = ballot.voted if ballot.settled is None else ballot.settled
    ticked = {voted.option(span, correction) for span in standing for correction in span.suggestions}
    wrong = {word for span in standing for word in words_in(span, ballot.stimulus.content["words"])}
    return {
        "ballot": ballot,
        "people": people,
        "seen": voted.version(ballot),
        "pieces": [
            (piece, 0 if word is None else ballot.votes[word], "most" if word in wrong else "some")
            for piece, word in segments(text, words)
        ],
        "options": [
            {"value": value, "words": span.text(text), "correction": words, "count": count, "ticked": value in ticked}
            for span, counts in ballot.proposals.items()
            for words, count in counts.most_common()
            for value in [voted.option(span, words)]
        ],
    }
