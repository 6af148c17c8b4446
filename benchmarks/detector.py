"""The detector's speed and accuracy."""

import resource
import tempfile
import time
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image

from benchmarks import false_alarms
from benchmarks.inputs import DEMO, ROOT, Row, real_data
from detector import Detector
from navcore.classification import auc
from navcore.formats.scenes import SceneFolder
from navcore.formats.tasks import read_tasks
from navcore.geometry import camera_rotation
from navcore.images import ImageFile, PanoramaSource
from navcore.scenes import Scene
from navcore.tasks import Task
from navmodels.grounding.pixels import PixelGrounder, cut_views
from navmodels.grounding.siglip import Siglip, load_open_clip
from navmodels.language.landmarks import LANDMARKS, ROOMS
from navmodels.language.phrases import find_phrases
from navmodels.threads import one_thread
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

    prepare = open_clip.image_transform(Siglip.view_size, is_train=False, mean=(0.5,) * 3, std=(0.5,) * 3)
    return np.concatenate([model.encode_image(prepare(Image.fromarray(view))[None], True).numpy() for view in views])


def _embedding(grounder: PixelGrounder, scene: Scene) -> Iterator[Row]:
    """The two ways take turns, so that other work on the machine slows both alike."""
    model, seconds, cosines = load_open_clip(), [], []
    for source in list(scene.panoramas.values())[:6]:
        start = time.process_time()
        views = cut_views(source, grounder.encoder.view_size)
        fast, middle = grounder.encoder.embed_views(views)[:, 0], time.process_time()
        cosines += (fast * plain_embeddings(model, views)).sum(1).tolist()
        seconds.append((middle - start, time.process_time() - middle))
    ours, plain = np.median(seconds[1:], axis=0)
    yield "CPU-seconds to embed a viewpoint", f"{ours:.2f}; a plain open_clip loop takes {plain:.2f}", "1.5"
    yield "Least cosine to the plain loop", f"{min(cosines):.4f}", "0.99"


def measure() -> Iterator[Row]:
    data, scenes = real_data(), SceneFolder(DEMO)
    tasks = planted_tasks(scenes["linden"], read_objects(DEMO / "linden"), 300)
    with tempfile.TemporaryDirectory() as cache:
        detector = Detector.load(cache=cache)
        yield from false_alarms.rows(detector)
        detector.annotate(tasks, scenes)
        start = time.process_time()
        Detector.load(cache=cache).annotate(tasks, scenes)
        rate = len(tasks) / (time.process_time() - start)
        yield "Instructions annotated a CPU-second, from the cache on disk", f"{rate:.0f}", "100"
        yield "Peak memory, GB", f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f}", "3"
        with one_thread():
            yield from _embedding(detector.grounder.pixels, scenes["linden"])
        for part, area in photo_auc(detector.grounder.pixels, data / "photos").items():
            yield f"AUC on real photos, {part}", f"{area:.3f}", "0.9"
    yield "HEAR's dev spans found, %", f"{100 * phrase_recall(read_tasks(data / 'hear/spans_dev.json')):.1f}", "90"
