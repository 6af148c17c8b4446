from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from navcore.highlights import choose_highlights
from navcore.spans import DELETE, Span

TEXT = "Turn left and walk past the couch. Enter the kitchen, then stop by the sink."


def span(words, probability, *suggestions):
    start = TEXT.index(words)
    return Span(start, start + len(words), suggestions, probability)


def shown(spans, **options):
    return [highlight.text(TEXT) for highlight in choose_highlights(TEXT, spans, **options)]


def test_the_three_likeliest_flagged_spans_are_shown_in_reading_order():
    spans = [span("sink", 0.9), span("Turn left", 0.6), span("kitchen", 0.7), span("couch", 0.8), span("Enter", 0.1)]
    assert shown(spans) == ["couch", "kitchen", "sink"]


def test_a_span_at_the_threshold_is_flagged_and_one_below_it_is_not():
    assert shown([span("couch", 0.3), span("sink", 0.29)], threshold=0.3) == ["couch"]


def test_a_clause_whose_phrases_are_all_flagged_becomes_one_highlight_with_whole_rewrites():
    spans = [span("walk past", 0.7, "walk towards", "walk around"), span("couch", 0.9, "piano", "bed")]
    (highlight,) = choose_highlights(TEXT, spans)
    assert highlight.text(TEXT) == "walk past the couch"
    assert highlight.suggestions == ("walk past the piano", "walk towards the couch", DELETE)


def test_a_clause_with_one_correct_phrase_is_not_merged():
    assert shown([span("walk past", 0.2), span("couch", 0.9)]) == ["couch"]


def test_gold_spans_are_shown_as_they_are():
    assert shown([span("walk past", 1), span("couch", 1)], merge=False) == ["walk past", "couch"]


def test_suggestions_leave_out_the_original_and_repeats_and_stop_at_three():
    (highlight,) = choose_highlights(TEXT, [span("couch", 1, "couch", "bed", "bed", DELETE, "desk", "rug")])
    assert highlight.suggestions == ("bed", DELETE, "desk")


@given(
    st.lists(st.tuples(st.integers(0, len(TEXT) - 12), st.integers(1, 12), st.floats(0, 1)), max_size=12),
    st.integers(0, 4),
)
def test_highlights_never_overlap_or_exceed_the_cap_and_each_covers_a_flagged_span(drawn, cap):
    spans = [Span(start, start + length, ("x",), probability) for start, length, probability in drawn]
    flagged = [span for span in spans if span.probability >= 0.5]
    chosen = choose_highlights(TEXT, spans, cap=cap)
    assert min(cap, len(flagged), 1) <= len(chosen) <= cap
    assert all(first.end <= second.start for first, second in pairwise(chosen))
    assert all(any(map(highlight.overlaps, flagged)) for highlight in chosen)
