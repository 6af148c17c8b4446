"""python -m tools.training --out detector/weights"""

import argparse
import random
import sys
import tempfile
from pathlib import Path

from detector.progress import ProgressBars
from detector.training.config import TrainingConfig
from detector.training.loop import train
from navcore.errors import InputError
from navcore.formats.scenes import SceneFolder
from navcore.scenes import Scene
from navcore.tasks import Task
from tools.houses.folder import write_seeded_house
from tools.training.corpus import house_tasks, read_objects
from tools.training.simulation import SimulatedGrounder, disguise, thin_labels

FIRST_SEED = 1_000  # houses for evaluation take seeds below this or above 9,000


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.training", description="Train the default weights.")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--houses", type=int, default=200)
    parser.add_argument("--epochs", type=int, default=4)
    args = parser.parse_args()
    rng, grounder = random.Random(0), SimulatedGrounder()
    scenes: dict[str, Scene] = {}
    tasks: list[Task] = []
    with ProgressBars() as progress, tempfile.TemporaryDirectory() as scratch:
        for number in range(args.houses):
            folder = Path(scratch) / f"house{FIRST_SEED + number}"
            write_seeded_house(FIRST_SEED + number, folder)
            scene = scenes[folder.name] = SceneFolder(folder)[folder.name]
            objects = disguise(scene, read_objects(folder), rng.choice((0, 0.15, 0.5)), rng)
            tasks += house_tasks(scene, objects, 40, 2, rng)
            if number % 4:
                grounder.add(scene, objects, number)
            else:
                thin_labels(scene, rng)
            progress("Planning houses", number + 1, args.houses)
        config = TrainingConfig(epochs=args.epochs)
        train(tasks, scenes, args.out, config, grounder=grounder, progress=progress)


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        sys.exit(str(error))
