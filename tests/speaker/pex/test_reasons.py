from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from detector import Detector
from navcore.errors import InputError
from navcore.scenes import Labels, Scene
from navcore.spans import Span
from navcore.tasks import Task
from speaker.pex.reasons import QUESTION, explain_spans, propose
from speaker.pex.scoring import Scorer

ROOMS = ("bedroom", "hallway", "hallway", "dining room", "dining room", "dining room", "office")
WORDS = "Leave the bedroom and walk down the hallway. {turn} into the {room} and stop in the office."


def house(side=1, labelled=True):
    """North for two steps, then east (`side` 1) or west (-1) to the goal, which alone has a piano."""
    positions = np.array([[side * 2.0 * max(n - 2, 0), 2.0 * min(n, 2), 1.5] for n in range(7)])
    links = tuple(tuple(m for m in (n - 1, n + 1) if 0 <= m < 7) for n in range(7))
    labels = {str(n): Labels(room, ("piano",) if n == 6 else ("lamp",)) for n, room in enumerate(ROOMS) if labelled}
    return {"house": Scene("house", tuple("0123456"), positions, (1.5,) * 7, links, labels=labels)}


def marked(phrase, suggestions, turn="Turn right", room="dining room"):
    instruction = WORDS.format(turn=turn, room=room)
    start = instruction.index(phrase)
    task = Task("t", "p", "house", tuple("0123456"), 0.0, instruction)
    return [task], [[Span(start, start + len(phrase), tuple(suggestions))]]


@pytest.fixture(scope="module")
def detector():
    return Detector.load()


@pytest.fixture(scope="module")
def worded(detector):
    return lambda marks, scenes: [case.explanation for case in propose(*marks, scenes, detector)[0][0]]


@pytest.mark.parametrize(("side", "true", "false"), [(1, "right", "left"), (-1, "left", "right")])
def test_a_wrong_turn_is_answered_with_the_turn_that_the_route_makes(worded, side, true, false):
    reasons = worded(marked(f"Turn {false}", [f"Turn {true}", "Turn around"], turn=f"Turn {false}"), house(side))
    assert f"The route turns {true} here." in reasons
    assert not any("around" in reason or f"turns {false}" in reason for reason in reasons)


def test_a_correct_phrase_gets_no_reason_however_it_was_flagged(worded):
    assert worded(marked("Turn right", ["Turn left", "Go straight"]), house()) == []
    assert worded(marked("dining room", ["kitchen", "hallway"]), house()) == []


def test_a_wrong_room_is_named_only_where_there_is_something_to_look_at(worded):
    marks = marked("garage", ["dining room", "gym"], room="garage")
    assert "This looks like a dining room, not a garage." in worded(marks, house())
    assert not any("gym" in reason for reason in worded(marks, house()))
    assert worded(marks, house(labelled=False)) == []


def test_only_the_later_of_two_like_steps_is_called_a_repeat(worded):
    (task,), _ = marked("Leave", [])
    step = "Leave the bedroom"
    task = replace(task, instruction=f"{task.instruction} {step}.")
    first, later = (
        " ".join(worded(([task], [[Span(start, start + len(step), ("",))]]), house()))
        for start in (0, task.instruction.rindex(step))
    )
    assert "repeats an earlier step" in later and not first


@settings(max_examples=15)
@given(st.lists(st.sampled_from(["", "dining room", "office", "piano", "lamp", "hallway"]), unique=True))
def test_a_reason_names_no_landmark_beyond_the_span_and_the_corrections_that_are_shown(worded, suggestions):
    reasons = " ".join(worded(marked("garage", suggestions, room="garage"), house()))
    assert reasons and {name for name in (*ROOMS, "piano", "lamp") if name in reasons} <= set(suggestions[:3])


def test_reasons_come_best_first_without_the_inconsistent_ones(smol, detector):
    (task,), (spans,) = marked("Turn left", ["Turn right", ""], turn="Turn left")
    cases, stages = propose([task], [spans], house(), detector)[0][0], []
    scores = {case.explanation: s.pex for case, s in zip(cases, Scorer(smol, QUESTION).score(cases), strict=True)}
    nothing, (reasons,) = explain_spans(
        [task, task], [[], spans], house(), model=smol, progress=lambda *stage: stages.append(stage)
    )
    kept = sorted((text for text in scores if scores[text] > 0), key=scores.get, reverse=True)
    assert nothing == [] and [reason.text for reason in reasons] == kept and 0 < len(kept) < len(cases)
    assert stages[-1][1:] == (len(cases), len(cases))


def test_bad_input_is_refused_by_name(tmp_path):
    tasks, spans = marked("Turn left", ["Turn right"], turn="Turn left")
    for arguments, message in [
        ((tasks, [], house()), "1 tasks but 0 lists"),
        ((tasks, spans, {}), "task t: scene house is not among"),
        ((tasks, [[Span(5, 500)]], house()), "task t: the span 5 to 500 is not within"),
        ((tasks, spans, house()), "cannot be loaded"),
    ]:
        with pytest.raises(InputError, match=message):
            explain_spans(*arguments, model=tmp_path)
