"""python -m tools.speaker --out speaker/weights"""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path

from navcore.errors import InputError
from navmodels.progress import ProgressBars
from speaker.api import train_listeners, train_speaker
from tools.speaker.corpus import Corpus

SEEDS = range(2_000, 9_000)  # houses for evaluation take others


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.speaker", description="Train the default weights.")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--houses", type=int, default=200)
    parser.add_argument("--listener-epochs", type=int, default=4, metavar="N")
    parser.add_argument("--speaker-epochs", type=int, default=9, metavar="N")
    args = parser.parse_args()
    corpus = Corpus()
    with ProgressBars() as progress, tempfile.TemporaryDirectory() as scratch:
        for done, seed in enumerate(SEEDS[: args.houses], 1):
            corpus.add_house(seed, Path(scratch))
            progress("Planning houses", done, args.houses)
        for train, tasks, epochs in (
            (train_speaker, corpus.spoken, args.speaker_epochs),
            (partial(train_listeners, mentions=False), corpus.heard + corpus.spoken, args.listener_epochs),
        ):
            train(tasks, corpus.scenes, args.out, epochs=epochs, grounder=corpus.grounder, progress=progress)


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        sys.exit(str(error))
