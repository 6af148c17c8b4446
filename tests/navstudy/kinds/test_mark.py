import re
from html import unescape
from itertools import permutations

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from navstudy.analysis import analyze
from navstudy.kinds.mark.votes import ballots_of
from navstudy.models import Participant, TaskSet
from navstudy.services.export import Selection
from navstudy.services.studies import lifecycle
from navstudy.services.tasks.gold import save_gold
from navstudy.services.trials.quality import flags_of
from navstudy.statistics.agreement import krippendorff_alpha
from navstudy.web.participant.state import current_state
from tests.support.factories import GOLD, INSTRUCTION, PRACTICE, ROUTES, join, make_researcher, make_tasks, send
from tests.support.kinds import SUBMIT, hand_in, kind_draft, kind_study, marks, steps

pytestmark = pytest.mark.usefixtures("db")

# Walk ahead 🙂 past the <b>sofa< b> turn left and stop
TURN_LEFT, LEFT, AHEAD = (7, 8, "turn right"), (8, 8, "right"), (1, 1, "")


def marked(*answers, owner=None):
    study = kind_study("mark", ROUTES[:1], owner)
    for answer in answers:
        hand_in(join(study), marks(*answer))
    return study


def labels(spans):
    return spans and [(span.text(INSTRUCTION), *span.suggestions) for span in spans]


def test_marks_come_back_and_each_needs_a_correction():
    person = join(kind_study("mark"))
    assert "".join(current_state(person.id)["pieces"]) == INSTRUCTION
    assert "needs a correction" in send(person, marks((7, 8, None)), *steps(person), SUBMIT)["reason"]
    assert current_state(person.id)["marks"] == marks((7, 8, None))["marks"]
    assert "needs a correction" in send(person, marks((7, 8, "turn left")), SUBMIT)["reason"]
    for wrong in (
        marks((8, 7, "")),
        marks((0, 11, "")),
        marks(TURN_LEFT, LEFT),
        marks(LEFT, AHEAD),
        marks((0, 0, "\0")),
    ):
        assert send(person, wrong)["type"] == "refused"


@pytest.mark.parametrize(
    ("answers", "gold"),
    [
        (
            [
                [TURN_LEFT],
                [
                    TURN_LEFT,
                ],
                [AHEAD],
            ],
            [("turn left", "turn right")],
        ),
        ([[LEFT], [TURN_LEFT], [LEFT]], [("left", "right")]),
        ([[LEFT], [TURN_LEFT]], [("left", "right")]),
        ([[LEFT], [LEFT], [(8, 8, "junk")]], [("left", "right")]),
        ([[AHEAD, LEFT], [AHEAD, (8, 8, "around")]], [("ahead", ""), ("left", "right", "around")]),
        ([[LEFT], [], []], []),
        ([[LEFT], []], None),
        ([[LEFT]], None),
    ],
)
def test_the_vote(answers, gold):
    (ballot,) = ballots_of(Selection(marked(*answers)).counted())
    assert labels(ballot.gold) == gold


@pytest.mark.parametrize(("other", "disputed"), [(LEFT, False), (TURN_LEFT, True), ((8, 8, "around"), True)])
def test_people_agree_only_if_their_marks_and_corrections_do(other, disputed):
    assert ballots_of(Selection(marked([LEFT], [other])).counted())[0].disputed == disputed


def test_someone_whom_the_plan_rules_out_has_no_vote():
    study = kind_study("mark", ROUTES[:1], plan={"exclude": ["many_marks"]})
    for answer in ([], [], [(0, 10, "")], [(0, 10, "")], [(0, 10, "")]):
        hand_in(join(study), marks(*answer))
    assert ballots_of(Selection(study).counted())[0].gold == []


def test_a_tie_is_settled_and_becomes_gold_labels_in_a_new_task_set(client_for):
    owner = make_researcher()
    study, client = marked([AHEAD, TURN_LEFT], [LEFT], owner=owner), client_for(owner)
    page = f"/studies/{study.slug}/gold/"
    assert "No instruction has a verdict" in client.post(page, {"action": "tasks"}, follow=True).text

    def values(name):
        return [unescape(value) for value in re.findall(rf'name="{name}" value="(.*?)"', client.get(page).text)]

    assert "&lt;b&gt;" in client.get(page).text
    ahead, turn_left, left = values("chosen")
    form = {"action": "settle", "stimulus": values("stimulus"), "seen": values("seen")}
    assert "overlap" in client.post(page, form | {"chosen": [turn_left, left]}, follow=True).text
    client.post(page, form | {"chosen": [ahead, turn_left]})
    assert re.findall(r'<mark class="most".*?>(.*?)<', client.get(page).text) == ["ahead", "turn", "left"]
    assert "settled again" in client.post(page, form, follow=True).text
    for _ in range(2):
        client.post(page, {"action": "tasks"})
    (task,) = TaskSet.objects.get(owner=owner, name__contains="gold").tasks.all()
    assert [(span["start"], span["suggestions"]) for span in task.gold] == [
        (5, [""]),
        (GOLD[0]["start"], ["turn right"]),
    ]
    assert len(study.task_sets[study.config.tasks].tasks.get().gold) == 1
    client.post(page, form | {"action": "vote", "seen": values("seen")})
    assert ballots_of(Selection(study).counted())[0].gold is None


@pytest.mark.parametrize(
    ("gold", "answer", "passes"),
    [(GOLD, [LEFT], True), (GOLD, [], False), (GOLD, [(0, 10, "")], False), ([], [], True), ([], [LEFT], False)],
)
def test_practice_wants_the_errors_marked_and_little_else(gold, answer, passes):
    practice = make_tasks([PRACTICE[0] | {"instruction": INSTRUCTION, "gold_spans": gold}])
    person = join(kind_study("mark", practice=practice, practice_attempts=1))
    hand_in(person, marks(*answer))
    assert person.status == (Participant.Status.ACTIVE if passes else Participant.Status.SCREENED_OUT)


def test_the_analysis_scores_marks_against_gold_and_flags_someone_who_marks_everything():
    study = marked([AHEAD, LEFT], [LEFT], [], [(0, 10, "")])
    results = analyze(study).to_json()
    means = {key: results["conditions"]["plain"][key]["mean"] for key in ("marked", "recall", "precision")}
    assert means == {"marked": 0.75, "recall": 0.75, "precision": pytest.approx(2.5 / 3)}
    assert results["agreement"]["words"]["mean"] == pytest.approx(1 - 43 * (9 * 3 + 4 + 3) / 3 / (14 * 30))
    assert list(flags_of(study.participants.all()).values()) == [["many_marks"]]


ITEMS = st.tuples(st.integers(1, 4), st.integers(1, 4)).flatmap(
    lambda shape: st.lists(
        st.lists(st.booleans(), min_size=shape[1], max_size=shape[1]), min_size=shape[0], max_size=shape[0]
    )
)


@given(st.lists(ITEMS, min_size=1, max_size=5))
def test_alpha_is_one_less_the_observed_over_the_expected_disagreement(items):
    units = [unit for item in items if len(item) > 1 for unit in zip(*item, strict=True)]
    values = [value for unit in units for value in unit]
    assume(len(set(values)) == 2)
    observed = sum(sum(a != b for a, b in permutations(unit, 2)) / (len(unit) - 1) for unit in units) / len(values)
    expected = np.mean([a != b for a, b in permutations(values, 2)])
    assert krippendorff_alpha(list(map(np.array, items))).mean == pytest.approx(1 - observed / expected)


def test_a_drafts_next_preview_goes_by_the_practice_tasks_new_gold_labels():
    draft = kind_draft("mark", vetted=True)
    lifecycle.prepare(draft)
    save_gold(draft.task_sets[draft.config.practice].tasks.get(), [{"start": 5, "end": 8, "corrections": ["six"]}])
    lifecycle.prepare(draft)
    assert [span["start"] for span in draft.conditions.get().stimuli.get(role="practice").gold] == [5]
