"""The detector's speed and accuracy. Run by itself, it compares checkpoints on errors planted in a rendered house."""

import argparse
import tempfile
import time
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image

from benchmarks.inputs import DEMO, ROOT, Row, real_data
from detector import Detector
from detector.evaluation import evaluate, shuffled
from detector.metrics import auc
from detector.model.checkpoint import Checkpoint
from navcore.formats.scenes import SceneFolder
from navcore.formats.tasks import read_tasks
from navcore.geometry import camera_rotation
from navcore.images import ImageFile, PanoramaSource
from navcore.scenes import Scene
from navcore.tasks import Task
from navmodels.grounding.clip import VIEW_SIZE, load_open_clip
from navmodels.grounding.grounder import Grounder
from navmodels.grounding.pixels import PixelGrounder, cut_views
from navmodels.language.landmarks import LANDMARKS, ROOMS
from navmodels.language.phrases import find_phrases
from tools.training.corpus import planted_tasks, read_objects


def phrase_recall(tasks: Sequence[Task]) -> float:
    """The share of the tasks' own spans that overlap a phrase that would be scored."""
    found = [[phrase for phrase in find_phrases(task.instruction) if not phrase.is_cue] for task in tasks]
    hits = [
        any(phrase.start < end and start < phrase.end for phrase in phrases)
        for task, phrases in zip(tasks, found, strict=True)
        for start, end in task.spans or ()
    ]
    return round(float(np.mean(hits)), 4)


def photo_auc(grounder: PixelGrounder, photos: Path) -> dict[str, float]:
    labels = tomllib.loads((ROOT / "tests/detector/photo_labels.toml").read_text(encoding="utf-8"))
    asked = labels.pop("asked")
    unknown, rows = [name for name in asked if name not in LANDMARKS], []
    for photo, truth in labels.items():
        level = tuple(camera_rotation(0).ravel().tolist())
        sight = grounder.sight(PanoramaSource("equirectangular", (ImageFile(photos / f"{photo}.jpg"),), level), unknown)
        scores = dict(zip([*LANDMARKS, *unknown], sight.presence[0], strict=True))
        rows += [
            (name in ROOMS, name in truth["present"], scores[name]) for name in asked if name not in truth["unclear"]
        ]
    is_room, present, score = map(np.array, zip(*rows, strict=True))
    groups = {"all": np.ones_like(is_room), "rooms": is_room, "objects": ~is_room}
    return {name: round(auc(present[chosen], score[chosen]), 4) for name, chosen in groups.items()}


@torch.inference_mode()
def plain_embeddings(model: Any, views: NDArray[np.uint8]) -> NDArray[np.float32]:
    """The loop of open_clip's own README: float32, one image at a time."""
    import open_clip

    prepare = open_clip.image_transform(VIEW_SIZE, is_train=False)
    return np.concatenate([model.encode_image(prepare(Image.fromarray(view))[None], True).numpy() for view in views])


def _embedding(grounder: PixelGrounder, scene: Scene) -> Iterator[Row]:
    """The two ways take turns, so that other work on the machine slows both alike."""
    model, seconds, cosines = load_open_clip(), [], []
    for source in list(scene.panoramas.values())[:9]:
        views, start = cut_views(source), time.perf_counter()
        plain, middle = plain_embeddings(model, views), time.perf_counter()
        cosines += (grounder.clip.embed_views(views)[:, 0] * plain).sum(1).tolist()
        seconds.append((middle - start, time.perf_counter() - middle))
    plain_rate, rate = len(views) / np.median(seconds[1:], axis=0)
    yield "Views embedded a second", f"{rate:.1f}, {rate / plain_rate:.1f}× a plain loop's {plain_rate:.1f}", "2×"
    yield "Least cosine to the plain loop", f"{min(cosines):.4f}", "0.99"


def _accuracy(name: str, detector: Detector, tasks: Sequence[Task], scenes: Mapping[str, Scene]) -> Iterator[Row]:
    for views, seen, target in (("true", scenes, "85; 90"), ("shuffled", shuffled(scenes, tasks), "lower")):
        result = evaluate(detector, tasks, seen)
        parts = (result[key] for key in ("macro_f1", "recall_at_3", "replacement_recall_at_3"))
        figures = "; ".join(f"{100 * p['mean']:.1f} ({100 * p['low']:.0f}–{100 * p['high']:.0f})" for p in parts)
        yield f"{name}, {views} views: macro-F1; recall@3; of replacements alone", figures, target


def _planted(house: Path) -> tuple[list[Task], SceneFolder]:
    scenes = SceneFolder(house)
    (scene,) = scenes.values()
    return planted_tasks(scene, read_objects(house), 300), scenes


def measure() -> Iterator[Row]:
    data, (tasks, scenes) = real_data(), _planted(DEMO / "linden")
    with tempfile.TemporaryDirectory() as cache:
        detector = Detector.load(cache=cache)
        yield from _accuracy("Demo tasks", detector, read_tasks(DEMO / "tasks.json"), scenes)
        yield from _accuracy("Generated tasks in the demo house", detector, tasks, scenes)
        start = time.perf_counter()
        Detector.load(cache=cache).annotate(tasks, scenes)
        yield (
            "Instructions annotated a second, from the cache on disk",
            f"{len(tasks) / (time.perf_counter() - start):.0f}",
            "50",
        )
        yield from _embedding(detector.grounder.pixels, scenes["linden"])
        for part, area in photo_auc(detector.grounder.pixels, data / "photos").items():
            yield f"AUC on real photos, {part}", f"{area:.3f}", "0.9"
    yield "HEAR's dev spans found, %", f"{100 * phrase_recall(read_tasks(data / 'hear/spans_dev.json')):.1f}", "90"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.detector", description="Compare checkpoints.")
    parser.add_argument("models", type=Path, nargs="+", metavar="MODEL")
    parser.add_argument("--house", type=Path, default=DEMO / "linden", help="a folder that tools.houses rendered")
    parser.add_argument("--cache", type=Path, help="a folder that keeps embeddings between runs")
    args = parser.parse_args()
    tasks, scenes = _planted(args.house)
    grounder = Grounder(args.cache)
    for model in args.models:
        for what, measured, _ in _accuracy(str(model), Detector(Checkpoint.load(model), grounder), tasks, scenes):
            print(f"{what}: {measured}", flush=True)


if __name__ == "__main__":
    main()
