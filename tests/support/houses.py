import random

from navcore.formats.scenes import SceneFolder
from tools.houses.folder import write_seeded_house
from tools.training.corpus import house_tasks, read_objects


def generated_house(parent, seed, routes):
    """Its folder, its scenes, and two correct tasks for each route."""
    folder = parent / f"house{seed}"
    write_seeded_house(seed, folder)
    scenes = SceneFolder(folder)
    return folder, scenes, list(house_tasks(scenes[folder.name], read_objects(folder), routes, 2, random.Random(0)))
