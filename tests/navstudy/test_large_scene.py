"""A scene of 5,000 viewpoints must cost a trial no more than a small one does."""

import gzip
import json
import random

import numpy as np
import pytest

from navcore.metrics import METRICS, score_walk, score_walks
from navcore.scenes import Scene
from navcore.tasks import Task
from navstudy.services.scenes.store import viewer_scene
from navstudy.services.trials.staging import stage_of
from navstudy.web.participant.state import current_state
from tests.support.factories import current_trial, join, make_study, play


def lattice(width, depth):
    cells = [(x, y) for x in range(width) for y in range(depth)]
    index = {cell: number for number, cell in enumerate(cells)}
    near = [[(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)] for x, y in cells]
    positions = np.array([(2 * x, 2 * y, 0) for x, y in cells]) + np.random.default_rng(0).random((len(cells), 3))
    links = tuple(tuple(index[cell] for cell in around if cell in index) for around in near)
    return Scene("lattice", tuple(map(str, range(len(cells)))), positions, (1.5,) * len(cells), links)


@pytest.mark.parametrize("seed", range(20))
def test_one_walk_scores_as_it_does_in_a_batch_without_the_table_of_all_distances(seed):
    scene, chance = lattice(6, 5), random.Random(seed)

    def wander(steps):
        path = ["7"]
        for _ in range(steps):
            path.append(chance.choice(scene.neighbours(path[-1])))
        return path

    task = Task(instr_id="t", path_id="p", scan="lattice", path=tuple(wander(6)), heading=0, instruction="Go.")
    walk = wander(seed)
    alone = score_walk(scene, task, walk)
    assert "distances" not in vars(scene)
    assert [alone[name] for name in METRICS] == pytest.approx(score_walks({"lattice": scene}, [task], [walk])[0])


def test_a_trial_names_its_graph_which_only_its_participant_can_fetch_and_keep(client_for, monkeypatch):
    monkeypatch.setattr(Scene, "distances", property(lambda scene: pytest.fail("all distances were worked out")))
    person = join(make_study())
    scene_id = stage_of(current_trial(person).stimulus_id).scene_id
    state = current_state(person.id)
    assert "position" not in json.dumps(state)
    reply = client_for().get(state["graph"], headers={"accept-encoding": "gzip, br"})
    assert (
        json.loads(gzip.decompress(reply.content)) == client_for().get(state["graph"]).json() == viewer_scene(scene_id)
    )
    assert reply["Cache-Control"] == "private, max-age=604800, immutable"
    for address in (f"/p/another-token/graphs/{scene_id}/", f"/p/{person.token}/graphs/{scene_id + 1}/"):
        assert client_for().get(address).status_code == 404
    play(person)
    assert person.trials.get().success
