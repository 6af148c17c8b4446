import random

import numpy as np
import pytest

from navcore.formats.scenes import SceneFolder
from navcore.scenes import Labels, Scene
from navcore.tasks import Task


@pytest.fixture(scope="session")
def flat():
    """North out of a bedroom and along a hallway, then east through a kitchen."""
    positions = np.array([[0, 0, 1.5], [0, 2, 1.5], [0, 4, 1.5], [0, 6, 1.5], [2, 6, 1.5], [4, 6, 1.5]], float)
    labels = {
        "a": Labels("bedroom", ("bed", "wardrobe")),
        "b": Labels("hallway", ("painting",)),
        "c": Labels("hallway", ("painting", "plant")),
        "d": Labels("hallway", ("plant",)),
        "e": Labels("kitchen", ("stove", "refrigerator")),
        "f": Labels("kitchen", ("refrigerator",)),
    }
    links = ((1,), (0, 2), (1, 3), (2, 4), (3, 5), (4,))
    return Scene("flat", tuple("abcdef"), positions, (1.5,) * 6, links, labels=labels)


@pytest.fixture(scope="session")
def through_flat():
    def task(instruction, name="t", **fields):
        route = {"scan": "flat", "path": tuple("abcdef"), "heading": 0.0}
        return Task(name, name, instruction=instruction, **route | fields)

    return task


@pytest.fixture(scope="session")
def house(tmp_path_factory):
    """The folder of a generated house that the default weights have not met, its scenes, and 60 correct tasks."""
    from tools.houses.folder import write_seeded_house
    from tools.training.corpus import house_tasks, read_objects

    folder = tmp_path_factory.mktemp("houses") / "house7"
    write_seeded_house(7, folder)
    scenes = SceneFolder(folder)
    return folder, scenes, list(house_tasks(scenes["house7"], read_objects(folder), 30, 2, random.Random(0)))


@pytest.fixture(scope="session")
def default_detector(tmp_path_factory):
    from detector import Detector

    return Detector.load(cache=tmp_path_factory.mktemp("embeddings"))
