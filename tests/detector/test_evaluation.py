from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit

from benchmarks.false_alarms import on_r2r
from detector import Annotation
from detector.calibration import THRESHOLDS, Calibration
from detector.checks import Objection
from detector.claims import find_claims
from detector.evaluation import evaluate, report, shuffled
from detector.outcomes import Outcomes
from detector.verdicts import Setting, Verdict
from navcore.classification import auc, calibration_error
from navcore.formats.tasks import read_tasks
from navcore.spans import Span
from navmodels.language.actions import find_actions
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


def test_whole_instructions_are_counted_as_a_participant_would_meet_them(through_flat):
    text, error = "Turn left. Pass the bed. Go up. Go on.", Span(5, 9, ("right",))
    every = tuple(Span(start, start + 4, (), 0.9 - start / 100) for start in (5, 11, 25, 32))  # three are shown
    cases = [((error,), every), ((error,), ()), ((), every[:1]), ((), ()), ((), (Span(0, 4, (), 0.4),))]
    tasks = [through_flat(text, str(number), gold=gold) for number, (gold, _) in enumerate(cases)]
    result = report(Outcomes.of(tasks, [Annotation("t", spans, "labels") for _, spans in cases], [0.5] * 5))
    measures = ("correct_instructions_flagged", "errors_caught", "precision_shown")
    assert [result[name]["mean"] for name in measures] == [0.3333, 0.5, 0.25]


def test_what_cannot_be_estimated_is_null_and_a_task_that_was_not_judged_is_no_correct_one_left_alone(through_flat):
    tasks = [through_flat("Turn left.", name, gold=()) for name in "ab"]
    annotations = [Annotation("a", (Span(0, 9, (), 0.9),), "labels"), Annotation("b", (), "labels", "it failed")]
    result = report(Outcomes.of(tasks, annotations, [0.5] * 2))
    assert (result["auc"], result["recall"], result["errors_caught"]) == (None, None, None)
    assert (result["correct_instructions_flagged"]["mean"], result["text_highlighted"]["mean"]) == (1, 0.45)


def test_calibration_recovers_the_true_probabilities_from_shifted_scores():
    rng = np.random.default_rng(0)
    scores, intrinsic, strengths = rng.normal(7, 3, 16_000), rng.normal(size=16_000), rng.normal(0, 2, 16_000)
    wrong = rng.random(16_000) < expit(0.8 * scores + 0.5 * strengths - 8)
    replaced = rng.random(16_000) < expit(intrinsic - 1)
    rows = zip(strengths, scores, intrinsic, strict=True)
    claim = find_claims("Turn left", find_actions("Turn left"))[0]
    verdicts = [Verdict(0, 1, claim, Objection("labels", strength), *judged) for strength, *judged in rows]
    fitted = Calibration.fit(verdicts, wrong, replaced)
    assert (fitted.slope, fitted.strength_slope, fitted.intrinsic_bias) == pytest.approx((0.8, 0.5, -1), abs=0.15)
    assert calibration_error(wrong, fitted.probabilities(verdicts)) < 0.02


@given(st.floats(-50, 50), st.floats(-3, 3), st.floats(-9, 9))
def test_no_calibration_flags_a_claim_that_nothing_speaks_against_or_lets_the_judge_overrule_pictures(
    score, slope, bias
):
    unopposed, pictured = (Verdict(0, 1, None, objection, score) for objection in (None, Objection("pictures", 1.0)))
    low, high = Calibration(slope, bias, settings=["new labels"]).probabilities([unopposed, pictured])
    assert low < THRESHOLDS.min()
    assert high == pytest.approx(expit(1.0))


def test_a_calibration_counts_only_in_the_setting_that_it_was_fitted_in():
    fitted = Calibration(slope=1.0, settings=["remembered labels"], new_labels_biases={"geometry": 0.5, "labels": 2.0})
    verdicts = [Verdict(0, 1, None, Objection("geometry", -1.0), 4.0, setting=each) for each in get_args(Setting)]
    assert fitted.probabilities(verdicts) == pytest.approx(expit([-0.5, -1.0, 3.0, -1.0]))


def test_the_threshold_rises_until_few_correct_instructions_are_flagged():
    correct = [[Verdict(0, 1, None, Objection("labels", logit(chance)))] for chance in (0.305, 0.555, 0.655, 0.755)]
    assert [Calibration().sparing(correct, share).threshold for share in (0.75, 0.5, 0.25)] == [0.5, 0.56, 0.66]


def test_the_baselines_on_hears_spans_are_the_known_ones(default_detector, real_data, real_scenes):
    result = evaluate(default_detector, read_tasks(real_data / "hear/spans_dev.json"), real_scenes, folds=5)
    assert (result["spans"], result["hallucinations"]) == (376, 70)
    assert result["baselines"]["flag_nothing"]["macro_f1"] == pytest.approx(0.449, abs=0.001)
    assert result["macro_f1"]["low"] > result["baselines"]["flag_repeated_sentences"]["macro_f1"]
    assert result["macro_f1"]["mean"] > 0.70
    assert result["recall_at_3"]["mean"] > 0.78


def test_the_default_weights_seldom_flag_what_people_wrote_and_catch_swapped_words(
    default_detector, real_data, real_scenes
):
    figures = on_r2r(default_detector, read_tasks(real_data / "r2r/R2R_val_unseen.json")[::3], real_scenes)
    assert figures["flagged"] <= 12 and figures["turns"] >= 65 and figures["rooms"] >= 40


def test_the_default_weights_find_planted_errors_in_a_new_house_and_need_its_true_evidence(default_detector, house):
    folder, scenes, _ = house
    tasks = planted_tasks(scenes["house7"], read_objects(folder), 80)
    true, mixed = (evaluate(default_detector, tasks, seen) for seen in (scenes, shuffled(scenes, tasks)))
    assert true["precision_shown"]["mean"] > 0.9 and true["errors_caught"]["mean"] > 0.25
    assert mixed["precision_shown"]["high"] < true["precision_shown"]["low"]
