"""python -m tools.training (names | network --out detector/weights)"""

import argparse
import sys
from pathlib import Path
from typing import get_args

from detector.calibration import Calibration
from detector.training.config import Ablation, TrainingConfig
from detector.training.pipeline import train
from navcore.errors import InputError
from navmodels.grounding.pixels import write_listed_names
from navmodels.grounding.siglip import Siglip
from navmodels.progress import ProgressBars
from tools.training.simulation import simulated_corpus


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.training", description="Train the default weights.")
    parts = parser.add_subparsers(required=True, dest="part")
    parts.add_parser("names", help="embed the names that grounding lists")
    network = parts.add_parser("network", help="train the aligner and the judge on planned houses")
    network.add_argument("--houses", type=int, default=150)
    network.add_argument("--without", choices=get_args(Ablation), help="train an ablation")
    network.add_argument("--out", type=Path, required=True, metavar="DIR")
    args = parser.parse_args()
    if args.part == "names":
        return write_listed_names(Siglip())
    with ProgressBars() as progress:
        tasks, scenes, grounder = simulated_corpus(args.houses, progress)
        config = TrainingConfig(epochs=4, without=args.without, mentions=False)  # users' scenes are all new to it
        # A fit to our own grammar would be too sure of itself on people's words, so the checks keep their own odds.
        train(tasks, scenes, args.out, config, calibration=Calibration(), grounder=grounder, progress=progress)


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        sys.exit(str(error))
