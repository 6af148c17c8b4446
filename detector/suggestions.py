"""What a claim's words could be replaced with: what the route does, and what is there to be seen."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from detector.checks import Objection
from detector.claims import Claim
from detector.reading import Reading
from navcore.scenes import Labels, Scene
from navmodels.grounding.labels import meanings_of, objects_of
from navmodels.grounding.names import ALIKE_ROOMS, FABRIC, LARGE, OBJECT_NAMES, ROOM_NAMES
from navmodels.grounding.pixels import PixelGrounder
from navmodels.language.directions import DIRECTIONS, nearest_common
from navmodels.language.landmarks import LANDMARKS, ROOMS, VAGUE, WORDINGS, family
from navmodels.language.rewriting import reword, rivals

MAX_REPLACEMENTS = 4
UNLIKELY = 0.3  # speakers seldom take a room for an object, or name the same landmark twice
UNLISTED = 0.15  # the chance of a label that the aligner has no column for

Chances = Iterable[tuple[float, str]]  # of meanings or of names


class Replacement(NamedTuple):
    chance: float  # given that the claim needs replacing
    text: str


def replacements(
    claim: Claim, objection: Objection | None, reading: Reading, pixels: PixelGrounder
) -> list[Replacement]:
    """The likeliest first. No two mean nearly the same as each other or as the claim."""
    instead = objection.instead if objection else ""
    if claim.kind == "colour":
        return [Replacement(1.0, instead)] if instead else []
    if claim.phrase.kind == "direction":
        ranked = _by_family(_directions(claim, instead, reading), claim.phrase.meaning)
    elif reading.example.seen.has_pixels:
        seen = _rooms_in_view if claim.kind == "room" else _objects_in_view
        ranked = _by_family(_fresh(seen(claim, reading, pixels), reading), claim.phrase.meaning)
    else:
        ranked = _by_family(_fresh(_labelled(claim, reading), reading), claim.phrase.meaning)
    has_landmark = reading.actions[claim.number].landmark is not None
    worded = (
        Replacement(chance, text)
        for chance, meaning in ranked
        if (text := reword(reading.instruction, claim.phrase, meaning, has_landmark=has_landmark))
    )
    return list(islice(worded, MAX_REPLACEMENTS))


def _directions(claim: Claim, instead: str, reading: Reading) -> Chances:
    allowed, chances = rivals(claim.phrase.meaning), reading.chances[0][claim.number].tolist()
    return ((c + (name == instead), name) for c, name in zip(chances, DIRECTIONS, strict=True) if name in allowed)


def _labelled(claim: Claim, reading: Reading) -> Iterator[tuple[float, str]]:
    """What the aligner would say in the claim's place, and the labels there that it has no word for."""
    for chance, name in zip(reading.chances[1][claim.number].tolist(), LANDMARKS, strict=False):
        if name not in VAGUE:
            crosses = (name in ROOMS) != (claim.kind == "room") and "stairs" not in (name, claim.phrase.meaning)
            yield chance * UNLIKELY**crosses, name
    route = reading.route
    labels = route.scene.labels.get(route.viewpoints[reading.slots[claim.number].argmax()], Labels())
    own = [labels.room or ""] if claim.kind == "room" else objects_of(labels)
    yield from ((UNLISTED, name.replace("_", " ")) for name in dict.fromkeys(own) if name and not meanings_of(name))


def _rooms_in_view(claim: Claim, reading: Reading, pixels: PixelGrounder) -> Chances:
    """A room that is entered lies one step beyond the place where it is named."""
    shares = np.exp([pixels.rooms(source, ROOM_NAMES).mean(0) for source in reading.route.panoramas])
    shares, where = shares / shares.sum(1, keepdims=True), reading.slots[claim.number]
    if reading.actions[claim.number].meaning[0] in ("move:into", "move:to"):
        where = 0.25 * where + 0.75 * np.pad(where[:-1], (1, 0))
    # People say "hallway" sooner than "stairwell", so the first name of a sort is favoured.
    return (
        (c * (1 + (name == ALIKE_ROOMS[name][0])), name) for c, name in zip(where @ shares, ROOM_NAMES, strict=True)
    )


def _objects_in_view(claim: Claim, reading: Reading, pixels: PixelGrounder) -> Chances:
    """Things that are plain to see where the claim applies. Large and everyday ones are favoured, and like ones."""
    names, panoramas = _object_names(reading.route.scene), reading.route.panoramas
    scores = np.array([pixels.objects(source, names).max(0) for source in panoramas])
    where = reading.slots[claim.number] + 0.1 * reading.nearness(claim)
    odds = (scores + 2 * np.log(where / where.max())[:, None]).max(0) + 12 * pixels.likeness(claim.noun, names)
    chances = np.exp((odds - odds.max()) / 2)
    best = ((float(chances[number]), names[number]) for number in np.argsort(-chances)[:20])
    return ((c * 3 ** ((name in LARGE) + (name in WORDINGS)), name) for c, name in best if name not in FABRIC)


@lru_cache(maxsize=128)
def _object_names(scene: Scene) -> tuple[str, ...]:
    """The listed names, and those of the scene's own labels that no list has. The pictures say where each is."""
    own = {name for labels in scene.labels.values() for name in objects_of(labels) if not meanings_of(name)}
    return (*OBJECT_NAMES, *sorted({name.replace("_", " ") for name in own} - set(OBJECT_NAMES)))


def _fresh(chances: Chances, reading: Reading) -> Chances:
    named = {_family(action.meaning[1]) for action in reading.actions}
    return ((chance * UNLIKELY ** (_family(name) in named), name) for chance, name in chances)


def _by_family(chances: Chances, said: str) -> list[tuple[float, str]]:
    """Each family but that of what was `said`, under its likeliest name. The chances sum to 1."""
    families: dict[str, list] = {}
    for chance, name in sorted(chances, reverse=True):
        families.setdefault(_family(name), [0.0, name])[0] += chance
    families.pop(_family(said), None)
    total = sum(chance for chance, _ in families.values()) or 1.0
    return [(float(chance / total), name) for chance, name in sorted(families.values(), reverse=True)]


@lru_cache(maxsize=1 << 12)
def _family(name: str) -> str:
    return family(WORDINGS.get(name, nearest_common(name)))
