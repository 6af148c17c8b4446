"""How often the detector flags correct instructions that it did not learn from, and how many errors it catches."""

import argparse
import random
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks.inputs import DEMO, Row, real_data
from detector import Detector
from detector.outcomes import Shown
from navcore.formats.scenes import SceneFolder
from navcore.formats.tasks import read_tasks
from navcore.scenes import Scene
from navcore.spans import Span
from navcore.tasks import Task

ROOMS = ("bedroom", "bathroom", "kitchen", "living room", "dining room", "office", "hallway", "closet", "laundry room")
SWAPS = {"turns": (r"(?<=\bturn )(?:left|right)\b", ("left", "right")), "rooms": (rf"\b(?:{'|'.join(ROOMS)})\b", ROOMS)}


def swapped(tasks: Sequence[Task], kind: str, seed: int = 0) -> list[Task]:
    """Each task that names a turn, or a room, with one of them changed. Nothing checks that the new one is false."""
    rng, (pattern, words), twins = random.Random(seed), SWAPS[kind], []
    for task in tasks:
        if found := list(re.finditer(pattern, task.instruction, re.IGNORECASE)):
            old = rng.choice(found)
            new = rng.choice([word for word in words if word != old[0].lower()])
            text = task.instruction[: old.start()] + new + task.instruction[old.end() :]
            twins.append(replace(task, instruction=text, gold=(Span(old.start(), old.start() + len(new), (old[0],)),)))
    return twins


def shares(detector: Detector, tasks: Sequence[Task], scenes: Mapping[str, Scene]) -> dict[str, float]:
    """In percent: correct instructions that show a highlight, errors caught, and highlights that are right."""
    annotations = detector.annotate(tasks, scenes)
    shown = [Shown.of(task, own.spans, detector.threshold) for task, own in zip(tasks, annotations, strict=True)]
    counts = {
        "flagged": (sum(not s.errors and s.highlights > 0 for s in shown), sum(not s.errors for s in shown)),
        "caught": (sum(s.caught for s in shown), sum(s.errors for s in shown)),
        "precision": (sum(s.right for s in shown), sum(s.highlights for s in shown)),
    }
    return {name: round(100 * part / whole, 1) for name, (part, whole) in counts.items() if whole}


def on_r2r(detector: Detector, tasks: Sequence[Task], scenes: Mapping[str, Scene]) -> dict[str, float]:
    flagged = shares(detector, [replace(task, gold=()) for task in tasks], scenes)["flagged"]
    return {"flagged": flagged} | {kind: shares(detector, swapped(tasks, kind), scenes)["caught"] for kind in SWAPS}


def rows(detector: Detector) -> Iterator[Row]:
    data = real_data()
    scenes = SceneFolder(data / "connectivity", data / "r2r/viewpoint_labels.json")
    figures = on_r2r(detector, read_tasks(data / "r2r/R2R_val_unseen.json"), scenes)
    yield "R2R val-unseen, %: correct flagged; turns caught; rooms caught", _joined(figures), "12; 65; 40"
    for name, folder, target in (("real", data / "tours/scenes", "20; 50; 60"), ("linden", DEMO, "15; 70; 60")):
        figures = shares(detector, read_tasks(data / f"tours/{name}.json"), SceneFolder(folder))
        yield f"{name}.json, %: correct flagged; caught; precision", _joined(figures), target


def _joined(figures: dict[str, float]) -> str:
    return "; ".join(map(str, figures.values()))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.false_alarms", description=__doc__)
    parser.add_argument("model", type=Path, nargs="?", help="from train_detector; else the default weights")
    parser.add_argument("--cache", type=Path, help="a folder that keeps embeddings between runs")
    args = parser.parse_args()
    for what, measured, _ in rows(Detector.load(args.model, args.cache)):
        print(f"{what}: {measured}", flush=True)


if __name__ == "__main__":
    main()
