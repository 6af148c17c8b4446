import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from navcore.errors import InputError
from navcore.metrics import score_walk
from speaker.api import Weights, follow, rerank
from speaker.evaluation import gains, interval, line_ups
from speaker.vocabulary import mirrored

TRUE = "Walk down the hallway and turn left. Go straight and stop by the piano."


def test_the_true_instruction_is_chosen_over_its_mirror_an_empty_one_and_unknown_words(fork, westward):
    results = rerank(westward(mirrored(TRUE), "", "Blorp the zibzab, 左へ.", TRUE), fork)
    assert [result.chosen for result in results] == [False, False, False, True]
    assert results[1].score == 0 < results[2].score < results[3].score <= 1


def test_a_refuted_candidate_loses_even_to_a_vague_one_and_words_without_a_claim_come_last(fork, westward):
    false = TRUE.replace("Go straight", "Go up the stairs")
    results = rerank(westward("The, the and of.", false, "Go straight."), fork, weights=Weights(detector=1))
    assert [(result.rank, result.refuted) for result in results] == [(3, False), (2, True), (1, False)]
    assert results[0].score == 0 and results[1].score > results[2].score


def test_of_two_equally_clear_candidates_the_shorter_is_chosen(fork, westward):
    longer, shorter = rerank(westward(TRUE + " ..." * 20, TRUE + " ..."), fork)
    assert longer.score == pytest.approx(shorter.score, abs=0.01) and shorter.chosen


def test_the_score_is_the_mean_ndtw_of_ten_walks_by_each_of_ten_listeners(fork, westward):
    (task,) = westward("Go down the hallway and into the room.")
    walks = follow([task], fork, walks=100, seed=3)[0]
    assert len({tuple(walk) for walk in walks}) > 1
    expected = np.mean([score_walk(fork["fork"], task, walk)["ndtw"] for walk in walks])
    assert rerank([task], fork, seed=3)[0].score == pytest.approx(expected)


def test_scores_keep_the_input_s_order_and_do_not_depend_on_it(unmet_house):
    _, scenes, tasks = unmet_house
    shuffled = random.Random(0).sample(tasks[:14], 14)
    scores = {result.instr_id: result.score for result in rerank(tasks[:14], scenes)}
    results = rerank(shuffled, scenes)
    assert [result.instr_id for result in results] == [task.instr_id for task in shuffled]
    assert [result.score for result in results] == pytest.approx([scores[task.instr_id] for task in shuffled], abs=0.01)
    assert sorted(result.path_id for result in results if result.chosen) == sorted({t.path_id for t in shuffled})


def test_a_route_whose_candidates_are_all_empty_keeps_its_first(fork, westward):
    assert [(result.score, result.chosen) for result in rerank(westward("", " "), fork)] == [(0, True), (0, False)]
    assert rerank([], fork) == []


def test_the_speaker_s_weight_counts_against_garbled_words(fork, westward):
    tasks = westward(TRUE, TRUE + " Piano piano the the the.")
    plain, weighted = (np.array([r.score for r in rerank(tasks, fork, weights=w)]) for w in (None, Weights(speaker=1)))
    fluent, garbled = weighted / plain
    assert 1 > fluent > 1.5 * garbled


def test_the_detector_s_weight_counts_against_a_wrong_turn(fork, westward):
    tasks = westward(TRUE, mirrored(TRUE))
    plain, weighted = (np.array([r.score for r in rerank(tasks, fork, weights=w)]) for w in (None, Weights(detector=1)))
    true, false = weighted / plain
    assert 1 > true > false


def test_candidates_that_share_an_id_but_not_a_route_are_refused(fork, westward):
    first, second = westward(TRUE, TRUE)
    with pytest.raises(InputError, match="task route_1: shares the path_id route with route_0"):
        rerank([first, replace(second, path=second.path[:-1])], fork)


@pytest.mark.parametrize("weight", [-1, float("nan"), float("inf")])
def test_a_weight_that_is_not_a_number_from_zero_up_is_refused(weight):
    with pytest.raises(InputError, match="a weight should be"):
        Weights(detector=weight)


def test_a_line_up_holds_the_mirror_and_other_routes_and_puts_the_truth_last(unmet_house):
    tasks = {task.instr_id: task for task in unmet_house[2]}
    groups = line_ups(list(tasks.values()), random.Random(0))
    assert len(groups) > 40
    for mirror, *others, truth in groups:
        assert truth.instruction == tasks[truth.path_id].instruction != mirror.instruction
        assert len(others) == 4
        assert {other.path for other in (mirror, *others)} == {truth.path}


def test_a_gain_is_the_chosen_candidate_s_outcome_less_the_first_one_s():
    outcomes, scores = np.array([0.2, 0.9, 0.5, 0.7, 0.1]), np.array([0, 1, 2, 0, 1])
    assert gains(outcomes, scores, [[0, 1, 2], [3, 4]]) == pytest.approx([0.3, -0.6])


@given(st.lists(st.floats(0, 1), min_size=2, max_size=8), st.integers(2, 5))
def test_more_copies_of_each_scene_s_routes_do_not_narrow_an_interval(values, copies):
    scans = [f"scene {number}" for number in range(len(values))]
    assert interval(values * copies, scans * copies) == pytest.approx(interval(values, scans))
