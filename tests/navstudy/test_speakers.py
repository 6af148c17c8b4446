import random
from dataclasses import replace

import pytest

from navcore.errors import InputError
from navcore.spans import Span
from navcore.verdicts import Verdict
from navstudy.analysis import analyze
from navstudy.analysis.speakers import Instruction, agreement, capability_gaps, followed_routes
from navstudy.kinds.follow.export import CORRECTIONS
from navstudy.models import Job, Task, TaskSet
from navstudy.services.export import Selection
from navstudy.services.export.trials import detail_rows, staged
from navstudy.services.studies import lifecycle
from navstudy.services.tasks import generation, reasons, sources
from navstudy.services.tasks.task_sets import core_tasks
from navstudy.web.participant.state import current_state
from tests.support.factories import (
    ROUTES,
    TURN,
    complete,
    join,
    make_draft,
    make_researcher,
    make_study,
    make_tasks,
    send,
    unique,
)

pytestmark = pytest.mark.usefixtures("db")


def test_gaps_are_gains_over_the_listeners_choice():
    def route(human_score):
        speakers = [Instruction(1, "speaker", 0.8, [0.4, 0.4]), Instruction(2, "speaker", 0.5, [0.7, 0.7])]
        return [*speakers, Instruction(3, "human", human_score, [0.9, 0.9])]

    gaps = capability_gaps([route(0.9), route(0.9), route(0.1), route(0.1)])
    assert (gaps["search"].value, gaps["pragmatic"].value) == pytest.approx((0.25, 0.3))
    assert gaps["search"].low < 0.25 < gaps["search"].high


def test_identical_candidates_show_a_pragmatic_gap_only_in_sample():
    chance, covered, in_sample = random.Random(0), 0, []
    for _ in range(100):
        routes = [
            [Instruction(n, "speaker", chance.random(), [chance.random() for _ in range(3)]) for n in range(5)]
            for _ in range(12)
        ]
        gaps = capability_gaps(routes)
        covered += gaps["pragmatic"].low < 0 < gaps["pragmatic"].high
        in_sample.append(gaps["pragmatic_in_sample"].value)
    assert 90 <= covered <= 99
    assert min(in_sample) > 0.05


def test_agreement_measures_correlation_bias_and_ranking():
    routes = [
        [Instruction(2 * n, "", None, [n / 10]), Instruction(2 * n + 1, "", None, [n / 10 + 0.3])] for n in range(5)
    ]
    found = agreement(routes, {each.id: each.mean + 0.1 for route in routes for each in route})
    assert [found[name].value for name in ("correlation", "bias", "ranking")] == pytest.approx([1, 0.1, 1])
    assert agreement(routes, {each.id: 0.5 for route in routes for each in route})["correlation"] is None
    assert set(agreement([], {}).values()) == set(capability_gaps([]).values()) == {None}


def test_generated_sets_hold_the_first_the_best_and_every_candidate_and_people_follow_them_all():
    written = [record | {"instr_id": f"{record['path_id']}_{n}"} for record in ROUTES[:2] for n in range(2)]
    candidates = core_tasks(Task.objects.filter(task_set__name=make_tasks(written)))
    order = generation.Order(unique("spoken"), 2, 0, human=make_tasks(ROUTES))
    tasks = generation.with_human(candidates, generation.human_instructions(order))
    job = Job.objects.create(
        kind=Job.Kind.GENERATE, status=Job.Status.DONE, owner=make_researcher(), arguments=vars(order)
    )
    generation.store(job, tasks, [generation.Scored(n, n) for n in (0.2, 0.6, 0.5, 0.5, 0.9, 0.1)], speakers=4)
    sets = {
        kind: [t.instr_id for t in TaskSet.objects.get(name=f"{order.name} {kind}").tasks.all()]
        for kind in generation.KINDS
    }
    assert (sets["base"], sets["pragmatic"]) == (["route-0_0", "route-1_0"], ["route-0_1", "route-1_0"])
    assert sets["candidates"][4:] == ["route-0_human", "route-1_human"]

    study = make_study(tasks=f"{order.name} candidates", routes_per_participant=2)
    for _ in range(3):
        complete(join(study))
    routes = followed_routes(Selection(study))
    assert [[len(each.trials) for each in route] for route in routes] == [[1, 1, 1]] * 2
    assert capability_gaps(routes)["search"].routes == 2


@pytest.fixture
def explained():
    """A task with one flagged span and two candidate reasons that await review."""
    task, span = Task.objects.get(task_set__name=make_tasks(ROUTES[:1])), Span(TURN, TURN + 9, ("turn right",), 0.9)
    unsure = Span(0, 4, ("Run",), 0.3)
    current = {sources.FINGERPRINT: sources.detector_fingerprint()}
    sources.store_verdicts("detector", [(task, Verdict((unsure, span), 0.5, "v", "labels", model=current))])
    reasons.store_candidates(task, [span], [[("The route turns right here.", 2.0), ("It bends the other way.", 1.0)]])
    task.refresh_from_db()
    return task


WITH_REASONS = {"name": "why", "highlights": "detector", "reasons": True}


def test_a_reason_is_shown_only_after_review_and_opening_it_is_logged_and_analysed(explained):
    name, key = explained.task_set.name, f"{explained.id}-{TURN}"
    with pytest.raises(InputError, match="await review"):
        make_study(tasks=name, conditions=[WITH_REASONS])
    with pytest.raises(InputError, match="have changed"):
        reasons.approve(explained.task_set, {key: "The goal is the last door."})
    reasons.approve(explained.task_set, {key: "It bends the other way."})
    study = make_study(tasks=name, conditions=[WITH_REASONS])
    reader, other = join(study), join(study)
    assert current_state(reader.id)["segments"][1]["reason"] == "It bends the other way."
    send(reader, {"kind": "reason", "highlight": 0})
    complete(reader), complete(other, succeed=False)
    assert [row["reason_opened"] for row in detail_rows(CORRECTIONS, staged(Selection(study)))] == [True, False]
    use = analyze(study).conditions[0].findings["highlights"]
    assert (use.reasons_opened.rate, [part.mean for part in use.success_by_reasons.values()]) == (0.5, [1, 0])

    without = join(make_study(tasks=name, conditions=[WITH_REASONS | {"reasons": False}]))
    assert "bends" not in str(current_state(without.id))
    assert send(without, {"kind": "reason", "highlight": 0})["type"] == "refused"


def test_reasons_outlive_a_rerun_of_the_same_detector_but_not_a_new_one(explained):
    for version, kept in (("v", True), ("w", False)):
        again = replace(explained.judged["detector"], version=version, reasons=None)
        sources.store_verdicts("detector", [(explained, again)])
        assert (explained.verdicts.get().reasons is not None) is kept


def test_reasons_follow_the_conditions_threshold(explained):
    task_set, key = explained.task_set, f"{explained.id}-{TURN}"
    reasons.approve(task_set, {key: "It bends the other way."})
    assert reasons.unworded(task_set) == []
    draft = make_draft(tasks=task_set.name, conditions=[WITH_REASONS | {"threshold": 0.2}])
    with pytest.raises(InputError, match="await review"):
        lifecycle.launch(draft)
    ((task, spans),) = reasons.unworded(task_set)
    assert [span.text(task.instruction) for span in spans] == ["Walk"]
    reasons.store_candidates(task, spans, [[("Nobody walks here.", 1.0)]])
    reasons.approve(task_set, {key: "It bends the other way.", f"{task.id}-0": "Nobody walks here."})
    shown = lifecycle.launch(draft).conditions.get().stimuli.get()
    assert shown.reasons == ["Nobody walks here.", "It bends the other way."]


def test_the_form_offers_every_audience_that_the_speaker_has():
    from navstudy.web.researcher.generate import OrderForm
    from speaker.api import AUDIENCES

    assert {name for name, _ in OrderForm().fields["audience"].choices} == {"", *AUDIENCES}
