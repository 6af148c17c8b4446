"""Fits the grounding probe to rendered viewpoints, whose rooms and objects are known exactly."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from navcore.formats.scenes import SceneFolder
from navcore.images import PanoramaSource
from navcore.scenes import Scene
from navmodels.grounding.pixels import PixelGrounder
from navmodels.grounding.probe import Probe
from navmodels.language.landmarks import LANDMARKS, ROOMS, family
from navmodels.language.surroundings import Placed
from navmodels.progress import Progress
from navmodels.threads import one_thread
from tools.training.corpus import read_objects

PRESENT, ABSENT, UNCLEAR = 1, 0, -1
NEAR, FAR = 3.5, 7.0  # metres: what an instruction would name, and what may still show
MIN_SIGHTINGS = 3
STEPS, BATCH = 160, 24


def rendered_viewpoints(root: Path) -> Iterator[tuple[PanoramaSource, NDArray]]:
    """Each panorama that exists under `root`, with each landmark's truth there."""
    for name, scene in SceneFolder(root).items():
        objects = read_objects(root / name)
        for viewpoint, source in scene.panoramas.items():
            if source.files[0].path.is_file():
                yield source, _truth(scene, viewpoint, objects)


def _truth(scene: Scene, viewpoint: str, objects: list[Placed]) -> NDArray:
    labels = scene.labels[viewpoint]
    around = [
        (placed.name, np.linalg.norm(placed.position - scene.position(viewpoint)))
        for placed in objects
        if placed.room in (labels.room, "stairs")
    ]
    present = {name for name, distance in around if distance < NEAR and name in labels.objects} | {str(labels.room)}
    present |= {family(name) for name in present if name not in ROOMS}
    possible = {family(name) for name in (*present, *labels.objects, *(n for n, distance in around if distance < FAR))}
    return np.array([PRESENT if n in present else UNCLEAR if family(n) in possible else ABSENT for n in LANDMARKS])


def fit_probe(root: Path, grounder: PixelGrounder, progress: Progress, *, penalty: float = 3.0) -> Probe:
    sources, truths = zip(*rendered_viewpoints(root), strict=True)
    embedded = []
    for source in sources:
        embedded.append(grounder.embed_panorama(source))
        progress("Embedding views", len(embedded), len(sources))
    views, texts, truth = torch.stack(embedded), grounder.embed_names(LANDMARKS), torch.from_numpy(np.stack(truths))
    probe = Probe()
    probe.tuned = (truth == PRESENT).sum(0) >= MIN_SIGHTINGS
    probe.tuned[LANDMARKS.index("door")] = False  # only front doors are labelled
    # The houses hold unlabelled things, such as windows, so absence is known only of what is sometimes labelled.
    truth[:, ~probe.tuned] = UNCLEAR
    optimiser = torch.optim.Adam([probe.biases, probe.mixture, probe.furnishing], lr=0.02)
    optimiser.add_param_group({"params": [probe.offsets], "lr": 3e-4})
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.02, STEPS)
    generator = torch.Generator().manual_seed(0)
    with one_thread():
        for step in range(STEPS):
            rows = torch.randperm(len(views), generator=generator)[:BATCH]
            batch = views[rows].float()
            misfit = _loss(probe.adapted(batch, texts), truth[rows])
            if step % 4 == 0:  # the plain mixture is only ten numbers
                misfit = misfit + _loss(probe.plain(batch, texts), truth[rows])
            size = (
                100 * probe.offsets.square().sum()
                + 0.3 * probe.biases.square().sum()
                + 0.1 * probe.furnishing.square().sum()
            )
            optimiser.zero_grad()
            (misfit / len(rows) + penalty * size / len(views)).backward()
            optimiser.step()
            schedule.step()
            progress("Fitting the probe", step + 1, STEPS)
    return probe.requires_grad_(False)


def _loss(odds: Tensor, truth: Tensor) -> Tensor:
    """What is present counts thrice, since a landmark that an instruction names is far likelier than one at random."""
    known = truth != UNCLEAR
    return functional.binary_cross_entropy_with_logits(
        odds[:, 0][known], truth[known].float(), reduction="sum", pos_weight=torch.tensor(3.0)
    )
