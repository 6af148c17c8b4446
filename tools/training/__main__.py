"""python -m tools.training (probe VIEWS | network) --out detector/weights"""

import argparse
import sys
from pathlib import Path
from typing import get_args

from detector.training.config import Ablation, TrainingConfig
from detector.training.pipeline import train
from navcore.errors import InputError
from navmodels.grounding.pixels import PixelGrounder
from navmodels.grounding.probe import PROBE_PATH
from navmodels.progress import ProgressBars
from tools.training.probe import fit_probe
from tools.training.simulation import simulated_corpus


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.training", description="Train the default weights.")
    parts = parser.add_subparsers(required=True, dest="part")
    probe = parts.add_parser("probe", help="fit CLIP's grounding to rendered views")
    probe.add_argument("views", type=Path, help="the folder that tools.training.render wrote")
    probe.add_argument("--cache", type=Path, help="a folder that keeps embeddings between runs")
    network = parts.add_parser("network", help="train the aligner and the judge on planned houses")
    network.add_argument("--houses", type=int, default=150)
    network.add_argument("--without", choices=get_args(Ablation), help="train an ablation")
    for part in (probe, network):
        part.add_argument("--out", type=Path, required=True, metavar="DIR")
    args = parser.parse_args()
    with ProgressBars() as progress:
        if args.part == "probe":
            fit_probe(args.views, PixelGrounder(args.cache), progress).save(args.out / PROBE_PATH.name)
        else:
            tasks, scenes, grounder = simulated_corpus(args.houses, progress)
            config = TrainingConfig(epochs=4, without=args.without, mentions=False)  # users' scenes are all new to it
            train(tasks, scenes, args.out, config, grounder=grounder, progress=progress)


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        sys.exit(str(error))
