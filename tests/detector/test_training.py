from dataclasses import replace

import pytest
import torch

from detector import Detector
from detector.evaluation import evaluate
from detector.model.checkpoint import FILE, Checkpoint
from detector.model.migrations import COLUMNS
from detector.training.config import TrainingConfig
from detector.training.pipeline import train
from navcore.errors import InputError
from navmodels.tensors import read_tensors, write_tensors

QUICK = TrainingConfig(epochs=2)  # and two of the judge


@pytest.fixture(scope="module")
def trained(house, tmp_path_factory):
    out = tmp_path_factory.mktemp("model")
    return out, train(house[2], house[1], out, QUICK)


def test_training_on_correct_instructions_alone_learns_to_find_errors_on_other_routes(house, tmp_path):
    import random

    from tools.training.corpus import house_tasks, planted_tasks, read_objects

    folder, scenes, _ = house
    tasks = list(house_tasks(scenes["house7"], read_objects(folder), 200, 2, random.Random(1)))
    train(tasks, scenes, tmp_path, TrainingConfig(epochs=4))
    assert (
        evaluate(Detector.load(tmp_path), planted_tasks(scenes["house7"], read_objects(folder), 60), scenes)["auc"][
            "mean"
        ]
        > 0.8
    )


@pytest.mark.parametrize("stage", ["Training the aligner", "Training the judge"])
def test_an_interrupted_run_goes_on_from_its_last_epoch_to_the_same_weights(house, trained, tmp_path, stage):
    def interrupt(now, done, total):
        if now == stage and done == total - 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(house[2], house[1], tmp_path, QUICK, progress=interrupt)
    with pytest.raises(InputError, match="writes one when it finishes"):
        Detector.load(tmp_path)
    steps = []
    train(
        house[2],
        house[1],
        tmp_path,
        QUICK,
        progress=lambda now, done, total: now == stage and steps.append(done / total),
    )
    assert steps[0] >= 0.5
    assert Detector.load(tmp_path).version == trained[1].version
    assert [path.name for path in tmp_path.iterdir()] == [FILE.name]


def test_another_seed_gives_other_weights_and_unusable_tasks_are_counted(house, trained, tmp_path):
    tasks = [*house[2], replace(house[2][0], scan="attic"), replace(house[2][0], instruction="")]
    other = train(tasks, house[1], tmp_path, replace(QUICK, seed=1))
    assert other.version != trained[1].version
    assert other.training["skipped"] == {"scene attic is not among the scenes": 1, "no phrases": 1}


def test_too_few_instructions_and_unusable_gold_are_refused_before_training(house, tmp_path):
    _, scenes, tasks = house
    with pytest.raises(InputError, match="at least 10 usable instructions, and has 3"):
        train(tasks[:3], scenes, tmp_path)
    with pytest.raises(InputError, match="has no gold labels"):
        train(tasks, scenes, tmp_path, gold=tasks)
    with pytest.raises(InputError, match="both correct and hallucinated"):
        train(tasks, scenes, tmp_path, gold=[replace(tasks[0], gold=())])
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 99}, "has format 99"),
        ({"kind": "speaker"}, "of the kind speaker"),
        ({"network": {"width": 8}}, "do not match"),
    ],
)
def test_a_checkpoint_from_another_version_is_refused_by_name(trained, tmp_path, change, message):
    tensors, header = read_tensors(trained[0] / FILE.name)
    write_tensors(tmp_path / FILE.name, tensors, header | change)
    with pytest.raises(InputError, match=message):
        Detector.load(tmp_path)


def test_a_truncated_checkpoint_is_refused(trained, tmp_path):
    (tmp_path / FILE.name).write_bytes((trained[0] / FILE.name).read_bytes()[:-100])
    with pytest.raises(InputError, match="not a whole detector checkpoint"):
        Detector.load(tmp_path)


def test_a_checkpoint_with_another_lexicon_is_brought_into_line_with_todays(trained, tmp_path):
    tensors, header = read_tensors(trained[0] / FILE.name)
    stored = header["landmarks"][:0:-1]  # in reverse, and without the first
    for name, axis in {**COLUMNS, "mentions.counts": 1}.items():
        order = [*range(len(stored), 0, -1), *range(len(stored) + 1, tensors[name].shape[axis])]
        tensors[name] = tensors[name].index_select(axis, torch.tensor(order))
    write_tensors(tmp_path / FILE.name, tensors, header | {"landmarks": stored})
    then, now = trained[1], Checkpoint.load(tmp_path)
    assert torch.equal(now.network.aligner.name.weight[1:], then.network.aligner.name.weight[1:])
    assert torch.equal(now.network.aligner.name.weight[0], then.network.aligner.name.weight[len(stored) + 1])
    assert (now.mentions.counts[:, 1:] == then.mentions.counts[:, 1:]).all() and not now.mentions.counts[:, 0].any()
