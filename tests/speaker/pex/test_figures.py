import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from navcore.classification import macro_f1
from speaker.pex.run.figures import consistency, pull, simulatability


def test_the_fall_in_inconsistency_is_relative_and_its_interval_allows_for_texts():
    before = np.array([[-1.0], [0.0], [1.0], [3.0]] * 10)
    after = np.array([[-1.0], [0.2], [1.0], [3.0]] * 10)
    figures = consistency(before, after)
    assert figures["original"]["inconsistent"]["mean"] == 0.5 and figures["original"]["below_2"]["mean"] == 0.75
    assert figures["reduction"]["low"] < figures["reduction"]["mean"] == 0.5 < figures["reduction"]["high"]
    assert figures["original"]["histogram"] == [0, 10, 0, 10, 0, 10, 0, 10]
    assert consistency(before.repeat(5, 1), after.repeat(5, 1))["reduction"] == figures["reduction"]
    assert consistency(before + 2, after)["reduction"] is None


def test_a_scorer_that_any_analysis_pushes_one_way_is_told_from_one_that_it_dilutes():
    first_label = np.array([True, False] * 5)
    pushed, diluted = pull(np.array([-1.0, 1.0] * 5), first_label), pull(-np.ones(10), first_label)
    assert [pushed[name]["mean"] for name in ("shift", "pex", "size")] == [-1, 0, 1]
    assert [diluted[name]["mean"] for name in ("shift", "pex", "size")] == [0, -1, 1]


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1))
def test_macro_f1_follows_its_definition(pairs):
    truth, guesses = np.array(pairs).T
    each = [
        2 * pairs.count((label, label)) / ((truth == label).sum() + (guesses == label).sum())
        for label in {*truth, *guesses}
    ]
    assert macro_f1(truth, guesses) == pytest.approx(np.mean(each))


def test_students_are_compared_seed_by_seed():
    teacher = [True, False] * 10
    uneven = [teacher, [True] * 20]
    figures = simulatability(teacher, {"labels": [[True] * 20] * 2, "original": uneven, "optimised": uneven})
    assert figures["optimised - original"] == {"mean": 0, "low": 0, "high": 0}
    assert figures["optimised - labels"]["mean"] == pytest.approx(1 / 3)
    assert figures["optimised"]["high"] == 1
