import math
import random
from dataclasses import replace

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from navcore.errors import InputError
from navcore.metrics import score_walks
from navcore.scenes import Labels
from speaker.api import follow
from speaker.evaluation import random_walk
from speaker.listeners.architectures import ARCHITECTURES, load_listeners
from speaker.listeners.follower import Follower
from speaker.listeners.walkers import Walkers
from speaker.sights import Observer

LEFT = "Walk down the hallway. Turn left and go into the living room. Stop by the piano."
RIGHT = "Walk down the hallway. Turn right and go into the kitchen. Stop by the refrigerator."


@pytest.fixture(scope="module")
def listeners():
    return load_listeners(None)


@pytest.fixture(scope="module")
def in_fork(listeners, fork, westward):
    return Follower(listeners, westward(""), fork, Observer())


def test_listeners_go_where_the_text_says_and_not_where_the_route_goes(fork, westward):
    (left,), (right,) = follow(westward(LEFT, RIGHT), fork, walks=None)
    assert (left[-1], right[-1]) == ("far west", "far east")


def test_the_default_listeners_far_outdo_chance_in_a_house_that_they_have_not_met(unmet_house):
    _, scenes, tasks = unmet_house
    told = score_walks(scenes, tasks, [own[0] for own in follow(tasks, scenes, walks=None)])[:, 0].mean()
    rng = random.Random(0)
    chance = score_walks(scenes, tasks, [random_walk(scenes[task.scan], task, rng) for task in tasks])[:, 0].mean()
    assert told > 2 * chance > 0
    assert told >= 0.55


def test_walks_are_the_same_when_all_of_the_route_but_its_start_is_withheld(unmet_house):
    _, scenes, tasks = unmet_house
    starts = [replace(task, path=task.path[:1], path_id="") for task in tasks[:8]]
    assert follow(starts, scenes, walks=3) == follow(tasks[:8], scenes, walks=3)


def test_a_listener_sees_along_a_corridor_and_not_round_a_corner(listeners, fork, westward):
    def first_view(changed):
        scene = fork["fork"]
        scene = replace(scene, labels={**scene.labels, changed: Labels("gym", ("piano",))})
        follower = Follower(listeners, westward(""), {"fork": scene}, Observer())
        walkers = Walkers(follower.world, follower.outlook, torch.tensor([[[0]]]), torch.zeros(1, 1, 1))
        return torch.cat(
            [part.flatten() for part in walkers.look(listeners.texts([LEFT]).landmarks) if part is not None]
        )

    assert torch.equal(first_view("east"), first_view("island"))
    assert not torch.equal(first_view("junction"), first_view("island"))


def test_a_word_that_listeners_were_not_taught_is_heard_as_one_that_means_the_same(listeners):
    taught, new, nonsense = (listeners.texts([f"Stop by the {name}."]) for name in ("piano", "pianoforte", "zibzab"))
    assert torch.equal(new.landmarks, taught.landmarks)
    assert not torch.equal(nonsense.landmarks, taught.landmarks)


def test_a_mirrored_walker_sees_what_a_walker_in_the_mirrored_scene_sees(listeners, unmet_house):
    _, scenes, tasks = unmet_house
    task, scene = max(tasks, key=lambda task: len(task.path)), scenes["house11"]

    def views(scene, heading, hand):
        follower = Follower(listeners, [task], {task.scan: scene}, Observer())
        start = torch.tensor([[[follower.world.start(task)]]])
        walkers = Walkers(follower.world, follower.outlook, start, torch.full((1, 1, 1), heading), hand)
        for choice in follower.world.choices(task):
            features = walkers.look(torch.zeros(1, 1, dtype=torch.long)).features[0, 0, 0]
            yield features[choice]
            walkers.move(torch.tensor([[[choice]]]))

    flipped = views(scene, task.heading, -torch.ones(1, 1, 1))
    reflected = views(replace(scene, positions=scene.positions * [-1, 1, 1]), -task.heading, None)
    torch.testing.assert_close(torch.stack([*flipped]), torch.stack([*reflected]), atol=1e-4, rtol=0)


@settings(max_examples=25)
@given(st.text(max_size=80) | st.lists(st.sampled_from(LEFT.split()), max_size=40).map(" ".join), st.integers())
def test_any_text_gives_walks_that_begin_at_the_start_and_follow_edges(in_fork, fork, westward, text, seed):
    for own in in_fork.sample(westward(text), 2, seed)[0]:
        for walk in own:
            assert walk[0] == "start"
            assert len(fork["fork"].walk(walk)) == len(walk)


def test_the_likelihoods_of_routes_are_their_shares_of_one_listener_s_walks(listeners, fork, westward):
    one = ARCHITECTURES[listeners.config.architecture](replace(listeners.config, members=1)).eval()
    follower, tasks = Follower(one, westward(""), fork, Observer()), westward(LEFT)
    ((walks,),) = follower.sample(tasks, 1_000, 0)
    routes = [("start",), ("start", "middle"), ("start", "middle", "junction")]
    shares = [walks.count(list(route)) / len(walks) for route in routes]
    found = follower.likelihoods([*(replace(tasks[0], path=route) for route in routes), *westward("")])
    assert found[:3] == pytest.approx(shares, abs=0.04) and min(shares) > 0


def test_a_listener_that_is_told_nothing_or_has_nowhere_to_go_stays_at_the_start(fork, westward):
    tasks = [*westward("", " ... "), replace(westward(LEFT)[0], path=("island",))]
    assert follow(tasks, fork, walks=2) == [[["start"]] * 2, [["start"]] * 2, [["island"]] * 2]


def test_sampled_walks_vary_with_the_seed_and_repeat_with_it(unmet_house):
    _, scenes, tasks = unmet_house
    first, again, other = (follow(tasks[:6], scenes, walks=13, seed=seed) for seed in (1, 1, 2))
    assert first == again != other
    assert {len(own) for own in first} == {13}


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_the_padding_of_a_batch_changes_no_listener_s_probabilities(listeners, in_fork, architecture):
    network = ARCHITECTURES[architecture](replace(listeners.config, members=2)).eval()

    def second_step(instructions):
        shape, texts = (1, len(instructions), 1), network.texts(instructions)
        walkers = Walkers(in_fork.world, in_fork.outlook, torch.ones(shape, dtype=torch.long), torch.zeros(shape))
        memory, state = network.read(texts)
        considered = network.consider(memory, state, walkers.look(texts.landmarks))[1]
        walkers.move(choice := torch.full(shape, 2))
        state = network.advance(memory, considered, choice)
        return network.consider(memory, state, walkers.look(texts.landmarks))[0][:, 0].exp()

    alone = second_step(["Turn left."])
    torch.testing.assert_close(alone, second_step(["Turn left.", RIGHT * 3]), atol=1e-4, rtol=0)
    assert math.isclose(alone[0].sum().item(), 1, rel_tol=1e-5)


@pytest.mark.parametrize(
    ("change", "message"), [({"scan": "attic"}, "scene attic is not among"), ({"path": ("roof",)}, "viewpoint roof")]
)
def test_a_start_that_is_in_no_scene_is_refused_by_the_task_s_name(fork, westward, change, message):
    with pytest.raises(InputError, match=f"task route_0: {message}"):
        follow([replace(westward(LEFT)[0], **change)], fork)
