import math
from functools import partial

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from navmodels import training
from speaker.pex.likelihood import Continuation, log_likelihoods
from speaker.pex.question import Case, Question
from speaker.pex.run.controls import CHECKED, TAUGHT
from speaker.pex.run.learning import (
    TASK_BATCH,
    Analysis,
    Example,
    asked_blindly,
    deal_analyses,
    imitation_losses,
    stratified,
    task_losses,
)
from speaker.pex.run.preferences import pair_up, presentable
from speaker.pex.scoring import Scorer
from speaker.pex.training import Schedule, adapted, dpo_loss, fine_tune

ITEMS = [Continuation((100, 200 + number), (300 + number,)) for number in range(4)]


def test_the_dpo_loss_is_the_published_one():
    policy, reference = torch.tensor([[-10.0, -30.0]]), torch.tensor([[-15.0, -25.0]])
    assert dpo_loss(policy, reference, 0.1).item() == pytest.approx(math.log(1 + math.exp(-1)))


@given(st.lists(st.integers(-5, 5), max_size=40))
def test_pairs_set_the_best_tenth_against_the_worst_by_the_masked_score(scores):
    rows = [{"explanation": str(n), "masked": s, "pex": s} for n, s in enumerate(scores)]
    pairs = pair_up(rows, presentable(rows, ""))
    assert bool(pairs) == (len(set(scores)) > 1)
    for best, worst in ((scores[int(one)], scores[int(other)]) for one, other in pairs):
        assert best > worst
        assert max(sum(s > best for s in scores), sum(s < worst for s in scores)) < len(scores) / 10


def test_an_explanation_that_names_a_label_is_never_preferred():
    scores = {"wrong label": (-3, 2), "right label": (4, 3), "apt": (1, 1), "beside the point": (-1, -1)}
    rows = [{"explanation": text, "pex": pex, "masked": masked} for text, (pex, masked) in scores.items()]
    assert pair_up(rows, presentable(rows, "")) == [("apt", "beside the point")]


def test_only_whole_sentences_that_keep_to_the_text_may_be_preferred():
    endings = ["the room was dirty.", "breakfast was cold.", "the pool had sharks.", "the room was dirty and"]
    rows = [{"explanation": f"This says that {ending}", "pex": 1, "masked": 1} for ending in endings]
    fit = presentable(rows, "A dirty room, and a cold breakfast!", "This says that")
    assert fit == [row["explanation"] for row in rows[:2]]


@given(st.integers(1, 9), st.integers(1, 9), st.integers(0, 20), st.integers(0, 9))
def test_the_scorer_meets_as_much_evidence_for_one_label_as_for_the_other(good, bad, pairs, seed):
    evidence = [Analysis(str(n), label) for label, count in (("good", good), ("bad", bad)) for n in range(count)]
    labels = [analysis.label for own in deal_analyses(evidence, 2 * pairs, seed) for analysis in own]
    assert labels.count("good") == labels.count("bad") == pairs
    assert (None in labels) == (pairs > 0) and not set(TAUGHT) & set(CHECKED)


@given(st.lists(st.sampled_from(["good", "bad"]), max_size=30))
def test_the_label_that_an_analysis_was_asked_for_says_nothing_of_its_texts_label(labels):
    asked = asked_blindly([{"id": number, "label": label} for number, label in enumerate(labels)], ("good", "bad"))
    assert sorted(row["id"] for row in asked) == list(range(len(labels)))
    for label in ("good", "bad"):
        own = [row["prediction"] for row in asked if labels[row["id"]] == label]
        assert abs(own.count("good") - own.count("bad")) <= 1


def test_the_scorer_learns_to_weigh_evidence_and_to_pass_over_an_empty_analysis(shallow):
    scorer = Scorer(shallow, Question("How is it?", ("good", "bad")))
    analyses = [Analysis("It is lovely.", "good"), Analysis("It is dirty.", "bad"), Analysis("", None)]
    with adapted(shallow, 4, seed=0):
        fine_tune(
            shallow, [Example("A room.", "good", analyses)], partial(task_losses, scorer), Schedule(40, 1, 1e-2, 0)
        )
        scores = scorer.score([Case("A room.", analysis.text, "good") for analysis in analyses])
    good, bad, empty = (score.pex for score in scores)
    assert good > 1 and bad < -1 and abs(empty) < 0.5


@given(st.lists(st.booleans(), min_size=1, max_size=60), st.integers(0, 9))
def test_each_batch_of_the_task_has_its_share_of_both_labels(labels, seed):
    rows = stratified([{"id": number, "label": label} for number, label in enumerate(labels)], seed)
    assert sorted(row["id"] for row in rows) == list(range(len(labels)))
    for first in range(0, len(rows), TASK_BATCH):
        batch = [row["label"] for row in rows[first : first + TASK_BATCH]]
        assert abs(sum(batch) - len(batch) * sum(labels) / len(labels)) <= 1


def test_interrupted_training_ends_where_unbroken_training_does_and_leaves_the_base(shallow, tmp_path, monkeypatch):
    def trained(on_step, checkpoint=None):
        with adapted(shallow, 2, seed=0):
            fine_tune(shallow, ITEMS, partial(imitation_losses, shallow), Schedule(2, 2, 1e-2, 0), on_step, checkpoint)
            return log_likelihoods(shallow, ITEMS).detach()

    def interrupt(done, total):
        if done == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(training, "SAVE_EVERY", 0)
    before, unbroken, steps = log_likelihoods(shallow, ITEMS), trained(lambda *_: None), []
    with pytest.raises(KeyboardInterrupt):
        trained(interrupt, tmp_path / "checkpoint")
    assert torch.allclose(trained(lambda done, _: steps.append(done), tmp_path / "checkpoint"), unbroken)
    assert steps == [2, 3, 4]
    assert (unbroken > before).all() and torch.equal(log_likelihoods(shallow, ITEMS), before)
