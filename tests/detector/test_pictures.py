"""Real panoramas and real weights. The instructions are model-written, from the pictures."""

from dataclasses import replace

import pytest

from navcore.formats.scenes import SceneFolder
from navcore.scenes import Labels
from navcore.tasks import Task

TRUE = "Leave the bedroom and walk into the living room. Stop by the blue sofa."


@pytest.fixture(scope="module")
def flags(default_detector, real_data):
    scenes = SceneFolder(real_data / "tours/scenes")

    def flagged(text, scan="domus", path=("bedroom", "living"), heading=4.4):
        (annotation,) = default_detector.annotate([Task("t", "t", scan, path, heading, text)], scenes)
        assert annotation.evidence == "pixels"
        return {s.text(text): s.suggestions for s in annotation.spans if s.probability >= default_detector.threshold}

    return flagged


@pytest.mark.parametrize("text", [TRUE, f"{TRUE} There is a tiny doodad in the nook, and no piano.", TRUE.lower()])
def test_a_true_instruction_gets_no_flag(flags, text):
    assert flags(text) == {}


@pytest.mark.parametrize(
    ("true", "false", "correction"),
    [("living room", "garage", "living room"), ("blue", "yellow", "blue")],
)
def test_a_wrong_room_or_colour_is_flagged_alone_and_corrected(flags, true, false, correction):
    flagged = flags(TRUE.replace(true, false))
    assert list(flagged) == [false]
    assert correction in flagged[false][:3]


def test_an_absent_object_is_flagged_alone_and_things_that_are_there_are_suggested(flags):
    flagged = flags(TRUE.replace("blue sofa", "pool table"))
    assert list(flagged) == ["pool table"]
    assert len(set(flagged["pool table"][:3]) & {"couch", "dining table", "bookcase", "television"}) == 2


def test_a_thing_that_only_the_scenes_labels_name_is_suggested_where_the_pictures_show_it(default_detector, real_data):
    scene = SceneFolder(real_data / "tours/scenes")["domus"]
    scenes = {"domus": replace(scene, labels={"bath": Labels(None, ("red chiffonier",))})}
    task = Task("t", "t", "domus", ("living", "bedroom"), 1.3, "Enter the bedroom and stop by the red piano.")
    ((judgement,), (plain,)) = (default_detector.judge([task], own) for own in (scenes, {"domus": scene}))
    assert "red chiffonier" in [text for _, text in judgement.verdicts[-1].replacements]
    assert "red chiffonier" not in [text for _, text in plain.verdicts[-1].replacements]


def test_a_side_is_corrected_for_a_thing_that_no_lexicon_of_homes_has(flags):
    route = {"scan": "casemate", "path": ("reception", "expo1"), "heading": 0.0}
    assert flags("Walk down the corridor and stop with the skis on your left.", **route) == {}
    flagged = flags("Walk down the corridor and stop with the skis on your right.", **route)
    assert {words: suggestions[0] for words, suggestions in flagged.items()} == {"on your right": "on your left"}
