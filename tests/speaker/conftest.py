import numpy as np
import pytest

from navcore.scenes import Labels, Scene
from navcore.tasks import Task
from tests.support.houses import generated_house


@pytest.fixture(scope="session")
def unmet_house(tmp_path_factory):
    """The folder of a generated house that the default weights have not met, its scenes, and 80 correct tasks."""
    return generated_house(tmp_path_factory.mktemp("houses"), seed=11, routes=40)


@pytest.fixture(scope="session")
def fork():
    """North along a hallway to a junction, with a living room to the west and a kitchen to the east."""
    places = {
        "start": (0, 0, Labels("hallway")),
        "middle": (0, 2, Labels("hallway")),
        "junction": (0, 4, Labels("hallway")),
        "west": (-2, 4, Labels("living room", ("couch",))),
        "far west": (-4, 4, Labels("living room", ("couch", "piano"))),
        "east": (2, 4, Labels("kitchen", ("stove",))),
        "far east": (4, 4, Labels("kitchen", ("stove", "refrigerator"))),
        "island": (9, 9, Labels()),
    }
    positions = np.array([[x, y, 1.5] for x, y, _ in places.values()])
    links = ((1,), (0, 2), (1, 3, 5), (2, 4), (3,), (2, 6), (5,), ())
    labels = {name: place[2] for name, place in places.items()}
    return {"fork": Scene("fork", tuple(places), positions, (1.5,) * len(places), links, labels=labels)}


@pytest.fixture(scope="session")
def westward():
    """Makes candidates for the route into the fork's living room."""

    def candidates(*instructions, path_id="route"):
        path = ("start", "middle", "junction", "west", "far west")
        return [Task(f"{path_id}_{n}", path_id, "fork", path, 0.0, text) for n, text in enumerate(instructions)]

    return candidates
