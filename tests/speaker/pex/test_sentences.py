import pytest
from hypothesis import given
from hypothesis import strategies as st

from speaker.pex.sentences import is_whole, share_from, whole_clauses


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("the room was small, but clean.", "the room was small, but clean."),
        ("the room was small, which suggests that", "the room was small."),
        ('the staff were very "cold," and the', 'the staff were very "cold."'),
        ('the room was small, and "dark, damp and', "the room was small."),
        ("the room cost $1,200. It was", "the room cost $1,200."),
        ("at first, the room was", "at first, the room was"),
    ],
)
def test_an_explanation_that_breaks_off_is_cut_back_to_a_whole_clause(written, kept):
    assert whole_clauses(written) == kept


def test_a_clause_that_is_not_allowed_is_cut_off_if_a_sentence_remains():
    def is_allowed(text):
        return "fake" not in text

    assert whole_clauses("the room was small, which is fake.", is_allowed) == "the room was small."
    assert whole_clauses("the review is fake, and short.", is_allowed) == "the review is fake, and short."


@given(st.text(' aB,.;"()', max_size=40))
def test_an_explanation_is_changed_only_if_that_makes_it_whole(written):
    kept = whole_clauses(written)
    assert kept == written or (is_whole(kept) and not is_whole(written))


def test_words_count_as_from_the_text_in_any_case_and_with_any_ending():
    assert share_from("the rooms were UPGRADED twice", "An upgrade to our room") == 0.5
    assert share_from("", "A room") == 0
