from itertools import combinations_with_replacement, pairwise

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from detector.judging import Reader
from detector.model.examples import LANDMARK_INDEX, Batch

CLAUSES = ("exit the bedroom", "turn left", "turn right", "walk past the plant", "go down the hall", "stop by the harp")
instructions = st.lists(st.sampled_from(CLAUSES), min_size=1, max_size=4)


@pytest.fixture(scope="module")
def align(default_detector, flat, through_flat):
    reader = Reader({"flat": flat}, default_detector.grounder)

    @torch.no_grad()
    def aligned(*sentence_lists):
        examples = [reader.example(through_flat(". ".join(sentences))) for sentences in sentence_lists]
        return default_detector.checkpoint.network.align(Batch.of(examples))

    return aligned


@settings(max_examples=15)
@given(instructions)
def test_the_forward_pass_equals_a_sum_over_every_ordered_alignment(align, sentences):
    alignment = align(sentences)
    steps = alignment.steps[0].double().numpy()
    total = 0.0
    for places in combinations_with_replacement(range(6), len(sentences)):
        chance = 1.0
        for step, (here, there) in zip(steps, pairwise([0, *places, 5]), strict=True):
            chance *= step[here, there]
        total += chance
    assert alignment.log_ratio.exp().item() == pytest.approx(total, rel=1e-3)


@settings(max_examples=15)
@given(instructions, st.data())
def test_the_gain_from_deleting_a_sentence_equals_aligning_the_text_without_it(align, sentences, data):
    dropped = data.draw(st.integers(0, len(sentences) - 1))
    alignment = align(sentences, sentences[:dropped] + sentences[dropped + 1 :])
    whole, without = alignment.log_ratio.tolist()
    assert alignment.deletion_gains(alignment.sentences)[0, dropped].item() == pytest.approx(without - whole, abs=1e-3)


def test_a_landmarks_fit_in_anothers_place_equals_aligning_the_rewritten_text(align):
    alignment = align(*(["exit the bedroom", f"walk past the {name}", "turn right"] for name in ("piano", "plant")))
    ratios = alignment.landmark_fits()[0][0, 1].log()
    gain = ratios[LANDMARK_INDEX["plant"]] - ratios[LANDMARK_INDEX["piano"]]
    assert gain.item() == pytest.approx(alignment.log_ratio.diff().item(), abs=1e-3)
    assert gain > 1


def test_a_turn_is_aligned_with_the_corner(align):
    assert align(["exit the bedroom", "go down the hall", "turn right"]).places[0, 2].argmax() == 3
