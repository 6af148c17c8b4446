import math
from functools import partial

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from navmodels import training
from speaker.pex.likelihood import Continuation, log_likelihoods
from speaker.pex.run.learning import imitation_losses, pair_up
from speaker.pex.training import Schedule, adapted, dpo_loss, fine_tune

ITEMS = [Continuation((100, 200 + number), (300 + number,)) for number in range(4)]


def test_the_dpo_loss_is_the_published_one():
    policy, reference = torch.tensor([[-10.0, -30.0]]), torch.tensor([[-15.0, -25.0]])
    assert dpo_loss(policy, reference, 0.1).item() == pytest.approx(math.log(1 + math.exp(-1)))


@given(st.lists(st.integers(-5, 5), max_size=40))
def test_pairs_set_the_best_tenth_against_the_worst_by_the_masked_score(scores):
    pairs = pair_up([{"explanation": str(n), "masked": s, "pex": s} for n, s in enumerate(scores)])
    assert bool(pairs) == (len(set(scores)) > 1)
    for best, worst in ((scores[int(one)], scores[int(other)]) for one, other in pairs):
        assert best > worst
        assert max(sum(s > best for s in scores), sum(s < worst for s in scores)) < len(scores) / 10


def test_an_explanation_that_names_a_label_is_never_preferred():
    scores = {"wrong label": (-3, 2), "right label": (4, 3), "apt": (1, 1), "beside the point": (-1, -1)}
    rows = [{"explanation": text, "pex": pex, "masked": masked} for text, (pex, masked) in scores.items()]
    assert pair_up(rows) == [("apt", "beside the point")]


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
