"""What CLIP might see in a house that has not been rendered.

Rendering a house takes minutes and planning one a fraction of a second. The network sees only how strongly each
landmark shows in each direction, so hundreds of houses are planned, and that strength is drawn from their objects'
true places with errors like CLIP's: misses, false alarms that persist through a room, and confusions of related things.
"""

import random
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from navcore.formats.scenes import SceneFolder
from navcore.geometry import bearing
from navcore.scenes import Labels, Scene
from navcore.tasks import Task
from navmodels.grounding.grounder import Grounder
from navmodels.grounding.sight import HEADINGS, Sight
from navmodels.language.landmarks import LANDMARKS, OBJECTS, ROOMS, VAGUE, family
from navmodels.language.surroundings import Placed
from navmodels.progress import Progress
from tools.houses.folder import write_seeded_house
from tools.training.corpus import house_tasks, read_objects
from tools.training.speech import jitter, speak_naturally

FIRST_SEED = 1_000  # houses for evaluation take seeds below this or above 9,000
# Stand-ins for things that the lexicon lacks, so that the network learns to trust the grounding of unknown words.
UNKNOWN = ("harp", "easel", "globe", "ladder", "telescope", "drum", "hammock", "sunroom")
NAMES = (*LANDMARKS, *UNKNOWN)
STRUCTURE = {"stairs", "landing", "hallway", "door", "archway", *VAGUE}
_KIN = np.array([[1.0 if a == b else 0.7 * (family(a) == family(b)) for b in NAMES] for a in NAMES])
_IS_ROOM = np.array([name in ROOMS or name == "sunroom" for name in NAMES])
_VAGUE = [NAMES.index(name) for name in VAGUE]


def disguise(scene: Scene, objects: Sequence[Placed], share: float, rng: random.Random) -> list[Placed]:
    """Rename a share of a house's rooms and objects, so that every landmark is met and none can be guessed unseen."""
    pools = (
        [n for n in (*OBJECTS, *UNKNOWN[:-1] * 3) if n not in STRUCTURE],
        [n for n in (*ROOMS, "sunroom") if n not in STRUCTURE],
    )
    used = sorted({placed.name for placed in objects} | {labels.room or "room" for labels in scene.labels.values()})
    new = {
        name: rng.choice(pools[name in ROOMS]) if name not in STRUCTURE and rng.random() < share else name
        for name in used
    }
    scene.labels = {
        viewpoint: Labels(new[labels.room or "room"], tuple(new[name] for name in labels.objects))
        for viewpoint, labels in scene.labels.items()
    }
    return [Placed(new[placed.name], new.get(placed.room, placed.room), placed.position) for placed in objects]


class SimulatedGrounder(Grounder):
    """Scenes that have been `add`ed are simulated. Others are grounded as usual."""

    def __init__(self) -> None:
        super().__init__()
        self._presence: dict[tuple[str, str], NDArray[np.float32]] = {}

    def add(self, scene: Scene, objects: Sequence[Placed], seed: int) -> None:
        noise = np.random.default_rng(seed)
        error = noise.uniform(0.55, 1.1)  # some houses suit CLIP better than others
        in_house = noise.normal(0, 1.1, len(NAMES))
        in_room = {
            room: noise.normal(0, 1.7, len(NAMES)) for room in sorted({str(v.room) for v in scene.labels.values()})
        }
        clarity = noise.normal(1, 0.22 * error, len(objects))
        for viewpoint, labels in scene.labels.items():
            shown = _shown(scene, viewpoint, objects, clarity)
            drift = in_house + in_room[str(labels.room)] + noise.normal(0, 1.1, len(NAMES))
            slip = error * (drift + noise.normal(0, 1.2, shown.shape)) * (1 - 0.35 * shown.clip(0, 1))
            logits = np.where(_IS_ROOM, -5.7, -6.1) + np.where(_IS_ROOM, 7.0, 8.2) * shown + slip
            logits[0, ~_IS_ROOM] = logits[1:, ~_IS_ROOM].max(0)
            logits[:, _VAGUE] = -np.inf
            self._presence[scene.name, viewpoint] = expit(logits).astype(np.float32)

    def sight(self, scene: Scene, viewpoint: str, others: Sequence[str] = ()) -> Sight:
        if (presence := self._presence.get((scene.name, viewpoint))) is None:
            return super().sight(scene, viewpoint, others)
        columns = [NAMES.index(name) if name in NAMES else _VAGUE[0] for name in (*LANDMARKS, *others)]
        return Sight(presence[:, columns], True, True, True)


def _shown(scene: Scene, viewpoint: str, objects: Sequence[Placed], clarity: NDArray) -> NDArray:
    """(1 + headings, names): how plainly each thing is in view, from 0 to about 1."""
    labels, origin = scene.labels[viewpoint], scene.position(viewpoint)
    shown = np.zeros((1 + len(HEADINGS), len(NAMES)))

    def show(name: str, target: Sequence[float] | NDArray, strength: float) -> None:
        off = np.abs((HEADINGS - bearing(origin, target)[0] + np.pi) % (2 * np.pi) - np.pi)
        np.maximum(
            shown[1:], np.outer(strength * ((0.95 - off) / 0.45).clip(0, 1), _KIN[NAMES.index(name)]), out=shown[1:]
        )

    for placed, clear in zip(objects, clarity, strict=True):
        offset = np.subtract(placed.position, origin)
        if placed.name in labels.objects and placed.name in NAMES and abs(offset[2]) < 1.8:
            elsewhere = placed.room not in (labels.room, "stairs")
            show(placed.name, placed.position, clear * max(0, 1.15 - 0.09 * np.hypot(*offset[:2]) - 0.3 * elsewhere))
    own = _KIN[NAMES.index(str(labels.room))]
    shown[0] = own
    shown[1:] = np.maximum(shown[1:], 0.75 * own)
    for neighbour in scene.neighbours(viewpoint):
        if (room := str(scene.labels[neighbour].room)) != labels.room:
            show(room, scene.position(neighbour), 0.75)
            show("door", scene.position(neighbour), 0.7)
            shown[0] = np.maximum(shown[0], 0.5 * _KIN[NAMES.index(room)])
    return shown


def thin_labels(scene: Scene, rng: random.Random) -> None:
    """Leave gaps like those of real labels, or take the labels away altogether."""
    rooms, objects = rng.choice((*[(1.0, 1.0)] * 3, (0.85, 0.8), (1.0, 0.0), (0.0, 0.0), (0.0, 0.0)))
    known = {name for name in NAMES if rng.random() < objects}
    scene.labels = {
        viewpoint: replace(
            labels,
            room=labels.room if rng.random() < rooms else None,
            objects=tuple(n for n in labels.objects if n in known),
        )
        for viewpoint, labels in scene.labels.items()
    }


def _mislabel(scene: Scene, rng: random.Random) -> None:
    """Give a few viewpoints the room of another, as labels that a model predicted do."""
    rooms = [labels.room for labels in scene.labels.values()]
    scene.labels = {
        v: replace(at, room=rng.choice(rooms)) if rng.random() < 0.08 else at for v, at in scene.labels.items()
    }


def _sparsely_furnished(scene: Scene, objects: Sequence[Placed], rng: random.Random) -> list[Placed]:
    """A lab may label only a few objects, which are then the ones that its instructions name."""
    share = rng.uniform(0.15, 1)
    kept = {name for name in NAMES if rng.random() < share}
    scene.labels = {
        v: replace(at, objects=tuple(filter(kept.__contains__, at.objects))) for v, at in scene.labels.items()
    }
    return [placed for placed in objects if placed.name in kept]


def simulated_corpus(houses: int, progress: Progress) -> tuple[list[Task], dict[str, Scene], SimulatedGrounder]:
    """Half of the houses are seen as if through CLIP, and the others through labels or not at all."""
    rng, grounder, tasks, scenes = random.Random(0), SimulatedGrounder(), list[Task](), {}
    with tempfile.TemporaryDirectory() as scratch:
        for number in range(houses):
            folder = Path(scratch) / f"house{FIRST_SEED + number}"
            write_seeded_house(FIRST_SEED + number, folder)
            scene = SceneFolder(folder)[folder.name]
            objects = disguise(scene, read_objects(folder), rng.choice((0, 0.15, 0.5)), rng)
            if number % 8 == 0:
                objects = _sparsely_furnished(scene, objects, rng)
            tasks += house_tasks(scene, objects, 50, 2, rng, speak_naturally)
            if number % 2:
                grounder.add(scene, objects, number)
            elif number % 8:
                thin_labels(scene, rng)
                _mislabel(scene, rng)
            scenes[folder.name] = jitter(scene, number) if number % 5 else scene
            progress("Planning houses", number + 1, houses)
    return tasks, scenes, grounder
