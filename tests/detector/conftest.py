import numpy as np
import pytest

from navcore.scenes import Labels, Scene
from navcore.tasks import Task
from tests.support.houses import generated_house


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
    return generated_house(tmp_path_factory.mktemp("houses"), seed=7, routes=30)


@pytest.fixture(scope="session")
def default_detector(tmp_path_factory):
    from detector import Detector

    return Detector.load(cache=tmp_path_factory.mktemp("embeddings"))
