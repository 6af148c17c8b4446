import shutil
from dataclasses import replace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from detector.model.checkpoint import DEFAULT_FOLDER as DETECTOR_FOLDER
from navcore.errors import InputError
from navmodels.language.landmarks import LANDMARKS
from navmodels.tensors import read_tensors, write_tensors
from speaker.api import follow, speak, train_listeners, train_speaker
from speaker.checkpoint import DEFAULT_FOLDER
from speaker.listeners.architectures import ARCHITECTURES, load_listeners
from speaker.listeners.training import shares
from speaker.listeners.world import World
from speaker.sights import Observer
from speaker.vocabulary import mirrored


@pytest.fixture(scope="module")
def lessons(westward):
    """Made-up words, so that nothing but training can give them their meaning."""
    (west,) = westward("Wibble.")
    east = replace(west, path_id="east", path=(*west.path[:3], "east", "far east"), instruction="Wobble.")
    return [west, east] * 24


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_listeners_learn_what_words_mean_from_routes_alone(fork, lessons, tmp_path, architecture):
    train_listeners(lessons, fork, tmp_path, members=2, architecture=architecture, epochs=60)
    assert follow(lessons[:2], fork, model=tmp_path, walks=None) == [[list(task.path)] for task in lessons[:2]]


def test_listeners_remember_on_which_way_a_landmark_was_named_and_only_in_that_scene(fork, lessons, tmp_path):
    train_listeners([replace(lessons[0], instruction="Go. Stop by the bathtub.")] * 4, fork, tmp_path, epochs=1)
    mentions, scene = load_listeners(tmp_path).mentions, fork["fork"]
    world = World(fork | {"twin": replace(scene, name="twin")}, LANDMARKS, Observer())
    bathtub = world.recall([mentions])[0, :, :, LANDMARKS.index("bathtub")]
    _, back, west, east = bathtub[scene.index["junction"]].tolist()
    assert west > back > east == 0
    assert not bathtub[world.first["twin"] :].any()


def test_the_speaker_learns_to_say_each_route_s_own_words(fork, lessons, tmp_path):
    train_speaker(lessons, fork, tmp_path, epochs=50)
    spoken = speak(lessons, fork, model=tmp_path, candidates=1)
    assert [task.instruction for task in spoken] == [task.instruction for task in lessons[:2]]


@pytest.mark.parametrize("train", [train_listeners, train_speaker])
def test_the_seed_alone_decides_the_weights(fork, lessons, tmp_path, train):
    def trained(name, seed):
        torch.rand(1)
        train(lessons[:8], fork, tmp_path / name, epochs=1, seed=seed)
        return torch.cat([tensor.flatten() for tensor in read_tensors(next((tmp_path / name).iterdir()))[0].values()])

    first = trained("first", 1)
    assert torch.equal(first, trained("again", 1))
    assert not torch.equal(first, trained("other", 2))


@given(st.integers(100, 2_000), st.integers(0, 100))
def test_each_member_gets_its_own_nine_tenths_of_the_data(count, seed):
    chosen = shares(count, 10, seed)
    assert (chosen.sum(1) - 0.9 * count).abs().max() <= 1
    assert len(chosen.unique(dim=0)) == 10


@given(st.lists(st.sampled_from(["left", "right", "turn", "=turn:left", "leftover", "upright"])).map(" ".join))
def test_mirroring_exchanges_whole_words_and_undoes_itself(text):
    assert mirrored(mirrored(text)) == text
    assert mirrored(text).split().count("left") == text.split().count("right")
    assert mirrored(text).count("leftover") == text.count("leftover")


def test_unusable_tasks_are_reported_and_left_out(fork, lessons, tmp_path):
    faulty = [replace(lessons[0], instruction=" "), replace(lessons[0], path=("start", "west"))]
    faults = []
    train_speaker([*faulty, *lessons[:2]], fork, tmp_path / "some", epochs=1, left_out=faults.append)
    assert faults == ["task route_0: the instruction is empty", "task route_0: no edge joins start to west in fork"]
    with pytest.raises(InputError, match="no task can be learnt from"):
        train_listeners(faulty, fork, tmp_path / "none")
    assert not (tmp_path / "none").exists()


def test_a_folder_that_cannot_be_written_is_refused_before_training(fork, lessons, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="is not a writable folder"):
        train_listeners(lessons, fork, tmp_path / "file/model", progress=lambda *_: pytest.fail("training began"))


def test_the_default_weights_are_small_and_hold_ten_different_listeners():
    assert sum(path.stat().st_size for path in DEFAULT_FOLDER.iterdir()) < 15e6
    assert len(load_listeners(None).option.weight.unique(dim=0)) == 10


def rewritten(**changes):
    def damage(path):
        tensors, header = read_tensors(path)
        write_tensors(path, tensors, header | changes)

    return damage


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.unlink(), "holds no listeners.safetensors, only speaker.safetensors; train_listeners"),
        (lambda path: shutil.rmtree(path.parent), "is not a folder"),
        (lambda path: path.write_bytes(path.read_bytes()[:5_000]), "is not a whole listeners checkpoint"),
        (lambda path: shutil.copy(path.with_stem("speaker"), path), "is a checkpoint of the kind speaker"),
        (lambda path: shutil.copy(DETECTOR_FOLDER / "detector.safetensors", path), "not one from train_listeners"),
        (rewritten(format=99), "has format 99"),
        (rewritten(config={"architecture": "pointer"}), "do not match its configuration"),
    ],
)
def test_a_wrong_or_damaged_checkpoint_is_refused_with_its_cause(tmp_path, damage, message):
    folder = shutil.copytree(DEFAULT_FOLDER, tmp_path / "model")
    damage(folder / "listeners.safetensors")
    with pytest.raises(InputError, match=message):
        load_listeners(folder)
