import math
from itertools import groupby, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from navcore.errors import InputError
from navcore.formats.hear import parse_released_trials
from navcore.formats.records import read_json
from navcore.metrics import METRICS, score_walk, score_walks
from navcore.scenes import Scene
from navcore.tasks import Task


def chain(points):
    links = tuple(tuple(n for n in (i - 1, i + 1) if 0 <= n < len(points)) for i in range(len(points)))
    return Scene("s", tuple("abcdefgh"[: len(points)]), np.array(points, float), (1.5,) * len(points), links)


def task(path):
    return Task("t", "r", "s", tuple(path), 0.0, "Walk.")


LINE = chain([(0, 0, 0), (2, 0, 0), (4, 0, 0), (7, 0, 0)])
HORSESHOE = chain([(0, 0, 0), (0, 5, 0), (1, 5, 0), (1, 0, 0)])


def test_the_route_itself_scores_perfectly():
    perfect = dict.fromkeys(METRICS, 1.0) | {"nav_error": 0.0, "path_length": 7.0}
    assert score_walk(LINE, task("abcd"), "abcd") == perfect


def test_an_overshoot_scores_as_worked_out_on_paper():
    scores = score_walk(LINE, task("ab"), "abc")
    assert (scores["success"], scores["nav_error"], scores["path_length"], scores["spl"]) == (1, 2, 4, 0.5)
    assert scores["ndtw"] == scores["sdtw"] == pytest.approx(math.exp(-2 / 6))
    assert scores["cls"] == 0.5


def test_stopping_exactly_at_the_radius_is_a_failure():
    assert score_walk(LINE, task("abcd"), "abc")["success"] == 0
    assert score_walk(LINE, task("abcd"), "abc", radius=3.01)["success"] == 1


def test_distance_is_on_foot_and_not_through_the_wall():
    scores = score_walk(HORSESHOE, task("abcd"), "a")
    assert (scores["nav_error"], scores["success"]) == (11, 0)


def test_passing_the_goal_is_only_an_oracle_success():
    scores = score_walk(LINE, task("abcd"), "abcdcba")
    assert (scores["oracle_success"], scores["success"], scores["sdtw"]) == (1, 0, 0)


def test_turning_on_the_spot_changes_nothing():
    assert score_walk(LINE, task("abbc"), "aaabbcc") == score_walk(LINE, task("abc"), "abc")


@pytest.mark.parametrize(
    ("route", "walk", "cause"),
    [
        ("abc", "ac", "no edge joins a to c"),
        ("abc", "bc", "does not begin at the route's start"),
        ("abc", "", "does not begin at the route's start"),
        ("abc", "az", "viewpoint z is not in scene s"),
        ("ac", "a", "no edge joins a to c"),
        ("a", "a", "only a start"),
    ],
)
def test_what_cannot_be_scored_is_refused_by_name(route, walk, cause):
    with pytest.raises(InputError, match=rf"record 1 \(t\): .*{cause}"):
        score_walk(LINE, task(route), walk)


def plain_dtw(scene, route, walk):
    best = {(-1, -1): 0.0}
    for i, r in enumerate(route):
        for j, q in enumerate(walk):
            before = min(best.get(cell, math.inf) for cell in [(i - 1, j), (i, j - 1), (i - 1, j - 1)])
            best[i, j] = scene.distance(r, q) + before
    return best[len(route) - 1, len(walk) - 1]


def wander(scene, choices):
    path = ["a"]
    for choice in choices:
        near = scene.neighbours(path[-1])
        path.append(near[choice % len(near)])
    return path


coordinates = st.integers(0, 6).map(float)  # few values, so that viewpoints sometimes coincide
choices = st.lists(st.integers(0, 1), max_size=12)


@given(
    st.lists(st.tuples(coordinates, coordinates, coordinates), min_size=2, max_size=6),
    st.lists(st.tuples(choices, choices), min_size=1, max_size=6),
)
def test_batches_agree_with_the_textbook_recursion_and_are_always_finite(points, pairs):
    scene = chain(points)
    routes, walks = [wander(scene, [0, *r]) for r, _ in pairs], [wander(scene, w) for _, w in pairs]
    rows = score_walks({"s": scene}, [task(route) for route in routes], walks)
    assert np.isfinite(rows).all()
    for route, walk, row in zip(routes, walks, rows, strict=True):
        scores, walk = dict(zip(METRICS, row, strict=True)), [name for name, _ in groupby(walk)]
        assert scores["ndtw"] == pytest.approx(math.exp(-plain_dtw(scene, route, walk) / (3 * len(route))))
        assert scores["path_length"] == pytest.approx(sum(scene.distance(*leg) for leg in pairwise(walk)))
        assert all(0 <= scores[name] <= 1 for name in ("spl", "ndtw", "sdtw", "cls"))


def test_all_but_one_of_hears_trials_match_their_published_scores(real_data, real_scenes):
    trials = parse_released_trials(read_json(real_data / "hear/human_study.json"))
    rows = score_walks(real_scenes, [trial.task for trial in trials], [trial.path for trial in trials])
    differing = [
        (trial.condition, trial.task.instr_id)
        for trial, row in zip(trials, rows, strict=True)
        if any(abs(row[METRICS.index(name)] - value) > 1e-6 for name, value in trial.published.items())
    ]
    assert (len(trials), {len(trial.published) for trial in trials}) == (270, {6})
    assert differing == [("No communication", "5231_0")]
