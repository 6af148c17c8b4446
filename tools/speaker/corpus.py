"""Generated houses, with instructions from the grammar for the listeners and for the speaker."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from navcore.formats.scenes import SceneFolder
from navcore.scenes import Scene
from navcore.tasks import Task
from navmodels.language.actions import find_actions
from navmodels.language.directions import group_of
from navmodels.language.grammar import describe
from navmodels.language.landmarks import LANDMARKS, ROOMS, VAGUE, family
from navmodels.language.phrases import find_phrases
from navmodels.language.surroundings import Placed
from navmodels.routes import Route
from speaker.audiences import AUDIENCES, Audience, find_audience
from speaker.speakers.grammar import candidates
from tools.houses.folder import write_seeded_house
from tools.training.corpus import house_tasks, read_objects
from tools.training.simulation import SimulatedGrounder, disguise, thin_labels
from tools.training.speech import speak_naturally

ROUTES = 60  # in each house
ATTEMPTS = 30
PLACING = ("cue:face", "move:away", "move:between", "stop:between", "stop:behind")


@dataclass
class Corpus:
    scenes: dict[str, Scene] = field(default_factory=dict)
    grounder: SimulatedGrounder = field(default_factory=SimulatedGrounder)
    heard: list[Task] = field(default_factory=list)  # from someone who sees the house itself
    spoken: list[Task] = field(default_factory=list)  # saying no more than the scene's evidence can show
    careful: list[Task] = field(default_factory=list)  # from the grammar speaker, some as an audience hears them
    audiences: list[Audience] = field(default_factory=lambda: [find_audience(name) for name in AUDIENCES])

    def add_house(self, seed: int, scratch: Path) -> None:
        """Of eight houses, four are seen as CLIP might see them, three have full labels, and one has gaps."""
        rng, folder = random.Random(seed), scratch / f"house{seed}"
        write_seeded_house(seed, folder)
        scene = self.scenes[folder.name] = SceneFolder(folder)[folder.name]
        objects = disguise(scene, read_objects(folder), rng.choice((0, 0, 0.15, 0.4)), rng)
        tasks = list(house_tasks(scene, objects, ROUTES, 2, rng, speak_naturally))
        if has_pixels := seed % 2 == 0:
            self.grounder.add(scene, objects, seed)
        elif seed % 8 == 1:
            thin_labels(scene, rng)
        self.heard += tasks
        for task in tasks:
            route = Route(scene, scene.walk(task.path), task.heading)
            self.spoken.append(replace(task, instruction=_grounded(route, objects, rng, sides=has_pixels)))
            audience = rng.choice(self.audiences)
            (text,) = candidates(route, self.grounder, rng.choice((audience, Audience())), 1, rng.getrandbits(32))
            self.careful.append(replace(task, instruction=audience.hear(text) if rng.random() < 0.6 else text))


def _grounded(route: Route, objects: Sequence[Placed], rng: random.Random, *, sides: bool) -> str:
    """The speaker sees only the lexicon's landmarks on the route. Taught to name others, it would make them up."""
    known = [placed for placed in objects if placed.name in LANDMARKS]
    rooms = {family(route.scene.labels[viewpoint].room or "") for viewpoint in route.viewpoints}
    for _ in range(ATTEMPTS):
        text = _instruct(route, known, rng, sides=sides)
        if all(family(p.meaning) in rooms or p.meaning in VAGUE for p in find_phrases(text) if p.kind == "room"):
            break
    return text


def _instruct(route: Route, objects: Sequence[Placed], rng: random.Random, *, sides: bool) -> str:
    """Without `sides`, the instruction does not say in which direction an object lies, which labels cannot tell."""
    for _ in range(ATTEMPTS):
        text = describe(route, objects, rng, thorough=True)
        if sides or not _places_an_object(text):
            return text
    return describe(route, (), rng, thorough=True)


def _places_an_object(text: str) -> bool:
    return any(
        direction in PLACING
        or landmark == "wall"
        or (group_of(direction) in ("side", "beside") and landmark not in (*ROOMS, "door", "archway"))
        for direction, landmark in (action.meaning for action in find_actions(text))
    )
