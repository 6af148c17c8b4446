"""python -m tools.speaker --out speaker/weights"""

import argparse
import sys
import tempfile
from pathlib import Path
from typing import Any

from navcore.errors import InputError
from navmodels.progress import ProgressBars
from speaker.api import train_listeners, train_speaker
from tools.speaker.corpus import Corpus

SEEDS = range(2_000, 9_000)  # houses for evaluation take others
MODELS = ("speaker", "listeners")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.speaker", description="Train the default weights.")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument("--houses", type=int, default=200)
    parser.add_argument("--listener-epochs", type=int, default=3, metavar="N")
    parser.add_argument("--speaker-epochs", type=int, default=9, metavar="N")
    args = parser.parse_args()
    corpus = Corpus()
    with ProgressBars() as progress, tempfile.TemporaryDirectory() as scratch:
        for done, seed in enumerate(SEEDS[: args.houses], 1):
            corpus.add_house(seed, Path(scratch))
            progress("Planning houses", done, args.houses)
        shared: dict[str, Any] = {"scenes": corpus.scenes, "out": args.out, "grounder": corpus.grounder}
        if "speaker" in args.models:
            train_speaker(corpus.spoken, epochs=args.speaker_epochs, progress=progress, **shared)
        if "listeners" in args.models:
            tasks = corpus.heard + corpus.careful + corpus.spoken[::2]
            train_listeners(tasks, epochs=args.listener_epochs, mentions=False, progress=progress, **shared)


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        sys.exit(str(error))
