import math
import re
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.inputs import DEMO
from benchmarks.truth import false_claims
from navcore.errors import InputError
from navcore.formats.scenes import SceneFolder
from navcore.metrics import score_walks
from navcore.scenes import Labels, Sighting
from navmodels.grounding.labels import labelled_sight
from navmodels.grounding.sight import HEADINGS
from navmodels.language.landmarks import LANDMARKS, VAGUE
from navmodels.language.phrases import find_phrases
from speaker.api import SPEAKERS, follow, sample_routes, speak
from speaker.sights import Observer, in_columns
from speaker.speakers.decoding import nucleus
from tools.training.corpus import read_objects


@given(st.integers(1, 30), st.integers(0, 10_000))
def test_sampled_routes_are_distinct_shortest_paths_of_five_to_seven_viewpoints(unmet_house, count, seed):
    scene = unmet_house[1]["house11"]
    routes = sample_routes(scene, count, seed)
    assert routes == sample_routes(scene, count, seed)
    assert len({route.path for route in routes}) == len({route.path_id for route in routes}) == count
    for route in routes:
        assert 5 <= len(route.path) <= 7
        assert list(route.path) == scene.shortest_path(route.path[0], route.path[-1])


def test_a_small_scene_gives_its_longest_routes_and_says_when_it_has_too_few(fork):
    assert sorted(len(route.path) for route in sample_routes(fork["fork"], 8, 0)) == [4, 4, 5, 5, 5, 5, 5, 5]
    with pytest.raises(InputError, match="has only 42 routes"):
        sample_routes(fork["fork"], 43, 0)


@pytest.mark.parametrize("speaker", SPEAKERS)
def test_each_speaker_writes_varied_sentences_that_listeners_can_follow(unmet_house, speaker):
    scenes = unmet_house[1]
    routes = sample_routes(scenes["house11"], 8, 0)
    spoken = speak(routes, scenes, speaker=speaker, candidates=5)
    assert [task.path_id for task in spoken] == [route.path_id for route in routes for _ in range(5)]
    assert len({task.instr_id for task in spoken}) == 40
    assert len({task.instruction for task in spoken}) > 35
    assert all(re.fullmatch(r"([A-Z][A-Za-z0-9 ,]+\. ?)+", task.instruction) for task in spoken)
    misplaced = [replace(task, instruction=spoken[number - 5].instruction) for number, task in enumerate(spoken)]
    told, misled = (
        score_walks(scenes, tasks, [own[0] for own in follow(tasks, scenes, walks=None)])[:, 0].mean()
        for tasks in (spoken, misplaced)
    )
    assert told > misled + 0.25
    assert told >= {"grammar": 0.65, "trained": 0.5}[speaker]


def test_the_seed_changes_the_samples_and_not_the_greedy_candidate(fork, westward):
    first, again, other = (speak(westward("one", "two"), fork, speaker="trained", seed=seed) for seed in (0, 0, 1))
    assert len(first) == 11
    assert first == again != other
    assert first[0] == other[0]
    assert "left" in first[0].instruction and "right" not in first[0].instruction


@pytest.mark.parametrize("speaker", SPEAKERS)
def test_a_scene_with_no_labels_or_panoramas_is_described_by_its_turns(fork, westward, speaker):
    bare = {"fork": replace(fork["fork"], labels={})}
    text = speak(westward(""), bare, speaker=speaker, candidates=1)[0].instruction
    assert "left" in text
    assert {phrase.meaning for phrase in find_phrases(text) if phrase.kind != "direction"} <= {*VAGUE, "door"}


def test_the_grammar_names_an_object_s_side_only_when_a_bearing_shows_it(fork, westward):
    def sides(scenes):
        texts = [task.instruction for task in speak(westward(""), scenes, candidates=50)]
        return set(re.findall(r"piano on (?:your|the) (\w+)", " ".join(texts)))

    to_the_north = Labels("living room", ("piano",), (Sighting("piano", 0.0, 0.0),))
    assert sides({"fork": replace(fork["fork"], labels={**fork["fork"].labels, "far west": to_the_north})}) == {"right"}
    assert sides(fork) == set()


def test_the_default_speaker_says_nothing_false_of_a_house_that_it_has_not_met(unmet_house):
    folder, scenes, _ = unmet_house
    spoken, objects = speak(sample_routes(scenes["house11"], 30, 0), scenes, candidates=2), read_objects(folder)
    assert np.mean([any(false_claims(task, scenes["house11"], objects)) for task in spoken]) <= 0.05
    lie = replace(spoken[0], instruction="Walk past the fountain.")
    assert list(false_claims(lie, scenes["house11"], objects)) == ["move:past fountain"]


def test_a_panorama_shows_listeners_where_a_thing_is_and_labels_name_the_room():
    scene = SceneFolder(DEMO)["linden"]
    (piano,) = (placed for placed in read_objects(DEMO / "linden") if placed.name == "piano")
    near = min(scene.viewpoints, key=lambda name: math.dist(scene.positions[scene.index[name]], piano.position))
    east, north, _ = piano.position - scene.positions[scene.index[near]]
    presence = Observer().sight(replace(scene, labels={near: Labels("gym", ("piano",))}), near).presence
    assert math.cos(HEADINGS[presence[1:, LANDMARKS.index("piano")].argmax()] - math.atan2(east, north)) > 0.7
    assert presence[0, LANDMARKS.index("gym")] == 1 and not presence[:, LANDMARKS.index("couch")].any()


def test_a_model_s_own_list_of_landmarks_selects_columns_by_name():
    presence = labelled_sight(Labels("gym", ("piano",))).presence[0]
    assert in_columns(presence, ["piano", "harp", "kitchen", "gym"]).tolist() == [1, 0, 0, 1]


def test_nucleus_sampling_drops_the_tail_and_keeps_the_proportions_of_the_rest():
    logits = torch.tensor([0.03, 0.6, 0.01, 0.36]).log().expand(4_000, -1)
    shares = nucleus(logits, torch.Generator().manual_seed(0)).bincount(minlength=4) / 4_000
    assert shares[[0, 2]].tolist() == [0, 0]
    assert shares[1].item() == pytest.approx(0.625, abs=0.03)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"speaker": "t5"}, "there is no speaker 't5'"),
        ({"candidates": 0}, "from 1 to 200"),
        ({"speaker": "grammar", "model": "folder"}, "takes no model"),
    ],
)
def test_impossible_settings_are_refused(fork, westward, settings, message):
    with pytest.raises(InputError, match=message):
        speak(westward(""), fork, **settings)
