import random

import numpy as np
import pytest

from navcore.formats.scenes import SceneFolder
from navcore.scenes import Labels, Scene
from navcore.tasks import Task


@pytest.fixture(scope="session")
def unmet_house(tmp_path_factory):
    """The folder of a generated house that the default weights have not met, its scenes, and 80 correct tasks."""
    from tools.houses.folder import write_seeded_house
    from tools.training.corpus import house_tasks, read_objects

    folder = tmp_path_factory.mktemp("houses") / "house11"
    write_seeded_house(11, folder)
    scenes = SceneFolder(folder)
    return folder, scenes, list(house_tasks(scenes["house11"], read_objects(folder), 40, 2, random.Random(0)))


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
