from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from navcore.scenes import Labels, Sighting
from navcore.spans import DELETE
from navmodels.language.landmarks import family
from navmodels.language.phrases import find_phrases

TRUE = "Exit the bedroom and walk down the hallway. Turn right into the kitchen. Stop by the refrigerator."


@pytest.fixture
def flags(default_detector, flat, through_flat):
    def flagged(text, **fields):
        (annotation,) = default_detector.annotate([through_flat(text, **fields)], {"flat": flat})
        assert (annotation.evidence, annotation.error) == ("labels", None)
        return {s.text(text): s.suggestions for s in annotation.spans if s.probability >= default_detector.threshold}

    return flagged


def test_a_true_instruction_gets_no_flag(flags):
    assert flags(TRUE) == {}


@pytest.mark.parametrize(("right", "wrong"), [("Turn right", "Turn left"), ("kitchen", "bathroom")])
def test_a_wrong_direction_or_room_is_flagged_alone_and_corrected(flags, right, wrong):
    flagged = flags(TRUE.replace(right, wrong))
    assert list(flagged) == [wrong]
    assert flagged[wrong][0] == right


def test_an_object_is_flagged_where_the_labels_cover_a_room_that_is_no_place_for_it(flags):
    flagged = flags(TRUE.replace("refrigerator", "piano"))
    assert {words: suggestions[0] for words, suggestions in flagged.items()} == {"piano": "refrigerator"}


@pytest.mark.parametrize(
    "aside",
    [
        "You will see a barometer and a little gizmo.",
        "Do not turn left or go up the stairs.",
        "If you reach the garage, you have gone too far.",
        "Amble on down the coridor, past the last whatsit.",
        "Ignore the bathroom.",
    ],
)
def test_words_that_nothing_speaks_against_are_not_flagged_and_leave_their_neighbours_alone(flags, aside):
    text = TRUE.replace("Turn right", f"{aside} Turn right")
    assert flags(text) == {}
    assert list(flags(text.replace("Turn right", "Turn left"))) == ["Turn left"]


def test_a_lone_preposition_or_ordinal_is_never_a_span(default_detector, flat, through_flat):
    text = "Turn left past the piano and into the garage, past the piano, at the last door."
    (annotation,) = default_detector.annotate([through_flat(text)], {"flat": flat})
    assert [span.text(text) for span in annotation.spans] == ["Turn left", "piano", "garage", "piano", "door"]


def test_a_step_that_is_given_twice_is_flagged_the_second_time(default_detector, flat, through_flat):
    text = "Exit the bedroom. Walk past the plant. Turn right. Walk past the plant. Stop by the stove."
    (annotation,) = default_detector.annotate([through_flat(text)], {"flat": flat})
    flagged = [span for span in annotation.spans if span.probability >= default_detector.threshold]
    assert [span.start for span in flagged] == [text.rindex("Walk past"), text.rindex("plant")]


def test_labels_with_bearings_refute_a_side(default_detector, flat, through_flat):
    stove = Labels("kitchen", ("stove",), (Sighting("stove", 0.3, 0.0),))  # north of a route that goes east
    scenes = {"flat": replace(flat, labels={**flat.labels, "e": stove})}
    for side, expected in (("left", []), ("right", ["on your left"])):
        text = f"Walk down the hallway and turn right into the kitchen. Pass the stove on your {side} and stop."
        (annotation,) = default_detector.annotate([through_flat(text)], scenes)
        assert [s.suggestions[0] for s in annotation.spans if s.probability >= default_detector.threshold] == expected


def test_a_label_outside_the_lexicon_is_suggested(default_detector, flat, through_flat):
    scenes = {"flat": replace(flat, labels={**flat.labels, "f": Labels("kitchen", ("centrifuge",))})}
    (annotation,) = default_detector.annotate([through_flat(TRUE.replace("refrigerator", "piano"))], scenes)
    assert "centrifuge" in annotation.spans[-1].suggestions


def test_an_inserted_sentence_is_flagged_for_deletion(flags):
    flagged = flags(TRUE.replace("Stop by", "Go up the stairs. Stop by"))
    assert {words: suggestions[0] for words, suggestions in flagged.items()} == {"Go up": DELETE, "stairs": DELETE}


def test_a_tasks_own_spans_replace_the_phrase_finders_and_suggestions_fit_them(flags):
    text = TRUE.replace("right", "left").replace("kitchen", "bathroom")
    spans = tuple((text.index(words), text.index(words) + len(words)) for words in ("left", "the bathroom", "hallway"))
    assert {words: options[0] for words, options in flags(text, spans=spans).items()} == {
        "left": "right",
        "the bathroom": "the kitchen",
    }


def test_no_suggestion_is_a_near_duplicate_of_another_or_of_the_original(default_detector, house):
    _, scenes, tasks = house
    for task, annotation in zip(tasks, default_detector.annotate(tasks, scenes), strict=True):
        for span in annotation.spans:
            wordings = [span.text(task.instruction), *filter(None, span.suggestions)]
            meanings = [
                family(
                    find_phrases(
                        f"the {words}"
                        if len(words.split()) == 1 and words.islower() and words not in ("exit", "leave", "enter")
                        else words
                    )[0].meaning
                )
                for words in wordings
            ]
            assert len(set(meanings)) == len(meanings), wordings
            assert DELETE in span.suggestions


def test_a_task_gets_the_same_verdicts_alone_as_among_longer_and_shorter_ones(default_detector, house):
    _, scenes, tasks = house
    for task, together in zip(tasks[:12], default_detector.annotate(tasks, scenes), strict=False):
        (alone,) = default_detector.annotate([task], scenes)
        assert [s.probability for s in alone.spans] == pytest.approx([s.probability for s in together.spans], abs=1e-4)


def test_one_bad_task_never_loses_the_batch(default_detector, flat, through_flat):
    tasks = {
        "scene attic is not among the scenes": through_flat(TRUE, scan="attic"),
        "no edge joins a to f": through_flat(TRUE, path=("a", "f")),
        "viewpoint z is not in scene": through_flat(TRUE, path=("a", "z")),
        "not in English": through_flat("Salga del dormitorio, gire a la derecha y pare junto al refrigerador."),
        "only language": through_flat("寝室を出て、右に曲がって、冷蔵庫の前で止まってください。"),
        "reads": through_flat(TRUE, language="hi-IN"),
        "limit is 500": through_flat("Turn left. " * 600),
        "limit is 100": through_flat(TRUE, path=("a", "b") * 60),
    }
    *bad, good = default_detector.annotate([*tasks.values(), through_flat(TRUE)], {"flat": flat})
    for message, annotation in zip(tasks, bad, strict=True):
        assert message in annotation.error
        assert annotation.spans == ()
    assert len(good.spans) == 8


def test_a_scene_without_labels_or_pixels_is_judged_by_its_geometry(default_detector, flat, through_flat):
    text = TRUE.replace("right", "left")
    (annotation,) = default_detector.annotate([through_flat(text)], {"flat": replace(flat, labels={})})
    assert annotation.evidence == "geometry"
    assert [s.text(text) for s in annotation.spans if s.probability >= default_detector.threshold] == ["Turn left"]


@settings(max_examples=40)
@given(st.sampled_from(["", " ", "Go.", "and so on", TRUE, TRUE * 25]), st.integers(1, 6), st.data())
def test_empty_and_long_instructions_short_routes_and_any_spans_get_probabilities(
    default_detector, flat, through_flat, text, length, data
):
    starts = data.draw(st.none() | st.lists(st.integers(0, len(text) - 1), max_size=4)) if text else None
    spans = None if starts is None else tuple((start, min(start + 7, len(text))) for start in starts)
    task = through_flat(text, path=tuple("abcdef"[:length]), spans=spans)
    (annotation,) = default_detector.annotate([task], {"flat": flat})
    assert annotation.error is None
    assert all(0 <= span.probability <= 1 for span in annotation.spans)
    assert spans is None or tuple((span.start, span.end) for span in annotation.spans) == spans
