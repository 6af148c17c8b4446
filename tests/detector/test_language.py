import random
import re
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from detector.claims import find_claims
from detector.training.corruption import MIXTURE, Corrupter
from navcore.formats.tasks import read_tasks
from navcore.spans import DELETE
from navmodels.language.actions import find_actions
from navmodels.language.landmarks import family
from navmodels.language.phrases import find_phrases
from navmodels.language.rewriting import reword, rivals

WORDS = re.findall(r"\S+", "turn left right walk past the a couch living room and . , stop in of TV İ 東 first exit up")
texts = st.one_of(st.text(max_size=60), st.lists(st.sampled_from(WORDS), max_size=25).map(" ".join))


def found(text):
    return [(text[phrase.start : phrase.end], phrase.kind) for phrase in find_phrases(text) if not phrase.is_cue]


def test_directions_rooms_and_objects_are_found_with_their_own_wording():
    assert found("Take a sharp left, walk past the big red sofas and WAIT IN the sitting room.") == [
        ("Take a sharp left", "direction"),
        ("walk past", "direction"),
        ("sofas", "object"),
        ("WAIT IN", "direction"),
        ("sitting room", "room"),
    ]


def test_landmarks_outside_the_lexicon_are_found_by_their_place_in_the_sentence():
    assert found("Pass the large harpsichord and enter the sunroom.")[1::2] == [
        ("harpsichord", "object"),
        ("sunroom", "room"),
    ]


@pytest.mark.parametrize("text", ["It is right after that.", "Take two steps.", "The stairs are right there."])
def test_words_that_only_look_like_turns_or_stairs_are_passed_over(text):
    assert [words for words, _ in found(text) if words != "stairs"] == []


@pytest.mark.parametrize(
    ("text", "claims"),
    [
        ("Pass the long white reception desk on ur right.", "colour white, object desk, side on ur right"),
        ("Stop at the turquoise stand by a pair of skis.", "colour turquoise, object stand, object skis"),
        ("Don't go up the stairs, but turn left.", "turn turn left"),
        ("Pass the stairs going down, then go up the steps.", "object stairs, climb go up, object steps"),
        ("Bear left of the black and white rug, then right.", "object rug, turn right"),
        ("Take the left door down the halway.", "object door, room halway"),
    ],
)
def test_an_instruction_is_read_as_the_claims_that_it_makes(text, claims):
    made = [claim for claim in find_claims(text, find_actions(text)) if claim.kind != "step"]
    assert ", ".join(f"{claim.kind} {text[claim.start : claim.end]}" for claim in made) == claims


@given(texts)
def test_claims_of_any_text_lie_inside_it_without_overlap(text):
    claims = find_claims(text, find_actions(text))
    assert all(0 <= claim.start < claim.end <= len(text) for claim in claims)
    assert all(first.end <= second.start for first, second in pairwise(claims))


def test_a_direction_is_joined_to_the_head_of_its_noun_phrase_and_a_side_to_the_landmark_before_it():
    actions = find_actions("Go past the bedroom door on your left and stop.")
    assert [(*action.meaning, action.clause) for action in actions] == [
        ("move:past", "door", 0),
        ("cue:none", "bedroom", 0),
        ("side:left", "door", 0),
        ("cue:stop", "", 1),
    ]


@given(texts)
def test_phrases_of_any_text_lie_inside_it_without_overlap_and_each_is_in_one_action(text):
    phrases = find_phrases(text)
    assert all(0 <= phrase.start < phrase.end <= len(text) for phrase in phrases)
    assert all(first.end <= second.start for first, second in pairwise(phrases))
    assert sorted((p for action in find_actions(text) for p in action.phrases), key=lambda p: p.start) == phrases


def test_the_phrase_finder_recovers_nine_in_ten_of_the_spans_that_hear_labelled(real_data):
    from benchmarks.detector import phrase_recall

    assert phrase_recall(read_tasks(real_data / "hear/spans_dev.json")) >= 0.9


@pytest.mark.parametrize(
    ("text", "meaning", "expected"),
    [
        ("Take a sharp left", "turn:right", "Take a sharp right"),
        ("after turning left", "turn:straight", "going straight"),
        ("Swing left", "turn:around", "Turn around"),
        ("Swinging left", "turn:around", "Turning around"),
        ("Exit", "move:into", "Enter"),
        ("head past", "move:out", "head out of"),
        ("two couches", "bench", "benches"),
        ("the stairs", "hallway", "hallway"),
        ("the TV", "piano", "piano"),
        ("a couch", "armchair", None),
        ("another left", "turn:around", None),
    ],
)
def test_a_rewording_keeps_the_verb_case_number_and_article_or_is_refused(text, meaning, expected):
    assert reword(text, find_phrases(text)[-1], meaning) == expected


def test_every_reworded_direction_is_read_back_with_its_new_meaning(house):
    checked = 0
    for task in house[2]:
        for phrase in find_phrases(task.instruction):
            for meaning in rivals(phrase.meaning) if phrase.form == "verb" else ():
                if text := reword(task.instruction, phrase, meaning):
                    checked += 1
                    assert find_phrases(f"{text} the thing")[0].meaning == meaning, text
    assert checked > 500


@pytest.fixture(scope="module")
def corrupter(house):
    return Corrupter(task.instruction for task in house[2])


@given(st.integers(0, 59), st.integers(1, 3), st.integers())
def test_undoing_planted_errors_gives_back_the_phrases_of_the_correct_instruction(
    house, corrupter, number, errors, seed
):
    text = house[2][number].instruction
    corrupted = corrupter.corrupt(text, find_actions(text), (), random.Random(seed), errors)
    restored = corrupted.instruction
    for error, edit in reversed(list(zip(corrupted.errors, corrupted.edits, strict=True))):
        inserted = edit.start == edit.end
        assert (error.suggestions == (DELETE,)) == (inserted and edit.kind != "overshoot")
        end, original = (error.start + len(edit.text), "") if inserted else (error.end, error.suggestions[0])
        restored = restored[: error.start] + original + restored[end:]
    assert corrupted.instruction != text
    assert restored == text


def test_every_kind_of_error_is_planted_and_none_names_a_landmark_that_is_on_the_route(house, corrupter):
    rng, present, kinds = random.Random(0), {"kitchen", "bedroom", "painting", "plant"}, set()
    for task in house[2] * 5:
        for edit in corrupter.corrupt(task.instruction, find_actions(task.instruction), present, rng).edits:
            kinds.add(edit.kind)
            if edit.kind in ("room", "object"):
                new, old = (find_phrases(f"the {words}")[0].meaning for words in (edit.text, edit.correction))
                assert new not in present
                assert family(new) != family(old)
    assert kinds == set(MIXTURE)
