import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from detector import Annotation
from detector.calibration import Calibration
from detector.evaluation import evaluate, report, shuffled
from detector.metrics import auc, calibration_error
from detector.outcomes import Outcomes
from navcore.formats.tasks import read_tasks
from navcore.spans import Span
from tools.training.corpus import planted_tasks, read_objects


def test_measures_match_a_worked_example_in_which_an_unscored_error_is_a_miss(through_flat):
    task = through_flat("Turn left. Pass the bed. Zigzag.", gold=(Span(5, 9, ("right",)), Span(25, 31, ("",))))
    spans = (Span(0, 9, ("", "Turn right"), 0.9), Span(11, 15, (), 0.6), Span(20, 23, (), 0.1))
    result = report(Outcomes.of([task], [Annotation("t", spans, "labels")], [0.5]))
    measures = ("precision", "recall", "macro_f1", "recall_at_1", "recall_at_3")
    assert [result[name]["mean"] for name in measures] == [0.5, 0.5, 0.5, 0, 0.5]
    assert result["by_kind"]["direction"]["spans"] == 2


@given(
    st.lists(st.tuples(st.booleans(), st.integers(0, 5)), min_size=2).filter(
        lambda rows: len({y for y, _ in rows}) == 2
    )
)
def test_auc_is_the_share_of_pairs_that_are_ranked_rightly(rows):
    wins = [(high > low) + (high == low) / 2 for yes, high in rows if yes for no, low in rows if not no]
    assert auc(*map(np.array, zip(*rows, strict=True))) == pytest.approx(np.mean(wins))


def test_calibration_recovers_the_true_probabilities_from_shifted_scores():
    rng = np.random.default_rng(0)
    scores, intrinsic = rng.normal(7, 3, 4000), rng.normal(size=4000)
    wrong, replaced = rng.random(4000) < expit(0.8 * scores - 8), rng.random(4000) < expit(intrinsic - 1)
    fitted = Calibration.fit(scores, intrinsic, wrong, replaced)
    assert (fitted.slope, fitted.intrinsic_bias) == pytest.approx((0.8, -1), abs=0.15)
    assert calibration_error(wrong, fitted.probability(scores, intrinsic)) < 0.02


def test_the_baselines_on_hears_spans_are_the_known_ones(default_detector, real_data, real_scenes):
    result = evaluate(default_detector, read_tasks(real_data / "hear/spans_dev.json"), real_scenes, folds=5)
    assert (result["spans"], result["hallucinations"]) == (376, 70)
    assert result["baselines"]["flag_nothing"]["macro_f1"] == pytest.approx(0.449, abs=0.001)
    assert result["macro_f1"]["low"] > result["baselines"]["flag_repeated_sentences"]["macro_f1"]


def test_the_default_weights_find_planted_errors_in_a_new_house_and_need_its_true_evidence(default_detector, house):
    folder, scenes, _ = house
    tasks = planted_tasks(scenes["house7"], read_objects(folder), 80)
    true, mixed = (evaluate(default_detector, tasks, seen)["macro_f1"] for seen in (scenes, shuffled(scenes, tasks)))
    assert true["mean"] > 0.8
    assert mixed["high"] < true["low"]
