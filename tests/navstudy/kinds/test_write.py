import pytest

from navstudy.kinds import KINDS
from navstudy.kinds.words import word_spans
from navstudy.models import Participant, Study, TaskSet
from navstudy.services.export import Selection
from navstudy.services.studies import lifecycle, written
from navstudy.services.trials.exclusions import exclude
from navstudy.services.trials.quality import flags_of
from navstudy.services.trials.recording import claim_tab
from navstudy.web.participant.state import current_state
from tests.support.factories import (
    PRACTICE,
    ROUTES,
    TAB,
    current_trial,
    join,
    make_researcher,
    make_study,
    make_tasks,
    play,
    send,
    unique,
)
from tests.support.kinds import SUBMIT, WRITTEN, edit, hand_in, kind_study, steps

pytestmark = pytest.mark.usefixtures("db")


def write_all(person):
    trials = []
    while trial := current_trial(person):
        trials.append(hand_in(person, edit(f"{WRITTEN} {person.pseudonym} {trial.number}")))
    return trials


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Don't pass the well-lit sofa, 2 m - stop.", ["Don't", "pass", "the", "well-lit", "sofa", "2", "m", "stop"]),
        ("बाएँ मुड़ें, फिर रुकें।", ["बाएँ", "मुड़ें", "फिर", "रुकें"]),
        ("ఎడమవైపు తిరగండి.", ["ఎడమవైపు", "తిరగండి"]),
        ("向左转，TV旁", ["向", "左", "转", "TV", "旁"]),
        ("انعطف يسارًا، ثم", ["انعطف", "يسارًا", "ثم"]),
    ],
)
def test_words_are_found_in_any_script(text, words):
    assert [text[start:end] for start, end in word_spans(text)] == words


def test_a_draft_comes_back_and_is_handed_in_only_within_the_limits():
    person = join(kind_study("write", settings={"min_characters": 10, "max_characters": 20}))
    send(person, edit("Go 🙂 left"), edit("right", 5, 4), *steps(person), edit("", 3, 2))
    assert current_state(person.id)["draft"] == "Go right"
    assert "10 to 20" in send(person, edit(" \n\u3000  ", 8), SUBMIT)["reason"]
    assert "10 to 20" in send(person, edit("and on and on and on", 13), SUBMIT)["reason"]
    assert "outside the draft" in send(person, edit("x", 33, 1))["reason"]
    assert "malformed" in send(person, edit("\0"))["reason"]
    assert send(person, edit("", 19, 14), SUBMIT)["type"] == "saved"
    (writing,) = written.writings_of(person.trials.counted())
    assert writing.instruction == "Go right and on"


def test_each_route_is_given_once_however_many_instructions_it_has():
    doubled = [*ROUTES[:2], *(record | {"instr_id": f"again-{n}"} for n, record in enumerate(ROUTES[:2]))]
    assert kind_study("write", doubled).conditions.get().stimuli.count() == 2


def test_pasting_fails_the_practice_and_the_check_wants_one_of_its_words():
    study = kind_study("write", vetted=True, settings={"check_words": ["Wall", "墙"]})
    paster, vague, careful = join(study), join(study), join(study)
    for _ in range(2):
        hand_in(paster, edit(WRITTEN, pasted=True))
    assert paster.status == Participant.Status.SCREENED_OUT
    for person, pasted, check in ((vague, True, WRITTEN), (careful, False, "Walk up to the far wall.")):
        for work in (edit(WRITTEN), edit(WRITTEN, pasted=pasted), edit(check)):
            hand_in(person, work)
    assert flags_of(study.participants.all()) == {vague.id: ["failed_check", "pasted", "repeated"]}


def test_accepted_instructions_become_a_study_whose_followers_decide_the_writers_success(client_for):
    owner = make_researcher()
    study, client = kind_study("write", ROUTES[:2], owner, routes_per_participant=2), client_for(owner)
    writer, other, cheat = join(study), join(study), join(study)
    (good, bad), (rejected, later), _ = map(write_all, (writer, other, cheat))
    exclude(cheat, "A script", owner)
    page = f"/studies/{study.slug}/instructions/"
    assert "No instruction has been accepted" in client.post(page, {"action": "study"}, follow=True).text

    shown = {"view": "unreviewed", "shown": [good.id, bad.id, rejected.id]}
    client.post(page, shown | {"action": "save", f"verdict-{rejected.id}": "reject"})
    client.post(page, shown | {"action": "rest"})  # from a page that was opened before the rejection
    assert [writing.accepted for writing in written.writings_of(Selection(study).counted())] == [
        True,
        True,
        False,
        None,
    ]

    address = client.post(page, {"action": "study"}).url
    assert client.post(page, {"action": "study"}).url == address
    following = lifecycle.launch(Study.objects.get(slug=address.split("/")[2]))
    tasks = following.task_sets[following.config.tasks].tasks.all()
    assert [(task.instruction, task.origin, task.gold) for task in tasks] == [
        (trial.progress["draft"], "human", None) for trial in (good, bad)
    ]
    for _ in range(2):
        follower = join(following)
        while trial := current_trial(follower):
            play(follower, succeed=trial.stimulus.task.path == good.stimulus.task.path)
    assert KINDS["write"].successes(study) == {writer.id: 1}
    assert "50%" in client.get(f"{page}?view=writers").text

    written.review(study, {later.id: True}, owner)
    assert client.post(page, {"action": "study"}).url != address
    assert [each.tasks.count() for each in TaskSet.objects.filter(owner=owner).order_by("id")] == [2, 3]
    assert client_for(make_researcher()).get(page).status_code == 404


def routes_of(person):
    return {tuple(trial.stimulus.task.path) for trial in person.trials.all()}


def test_nobody_follows_a_route_that_they_described():
    name = unique("writer")
    writer = join(kind_study("write", vetted=True, routes_per_participant=3, seed=1), name)
    write_all(writer)
    for seed in range(4):
        follower = join(make_study(routes_per_participant=3, seed=seed, practice=make_tasks(PRACTICE)), name)
        assert len(routes_of(follower)) == 3
        assert not routes_of(follower) & routes_of(writer)


def test_a_writer_who_is_known_only_by_their_browser_is_turned_away_if_too_few_routes_are_left(client_for):
    writing, following = kind_study("write", routes_per_participant=3), make_study(routes_per_participant=4)
    browser = client_for()
    assert "I agree" in browser.get(f"/s/{following.slug}/").text  # left open in another tab
    browser.get(f"/s/{writing.slug}/")
    browser.post(f"/s/{writing.slug}/", follow=True)
    claim_tab(writing.participants.get().id, TAB)
    write_all(writing.participants.get())
    for reply in (browser.get(f"/s/{following.slug}/"), browser.post(f"/s/{following.slug}/", follow=True)):
        assert "You already know these routes" in reply.text
    assert not following.participants.exists()
    assert "I agree" in client_for().get(f"/s/{following.slug}/").text
