"""Rooms, objects, colours and sides, against the panoramas. The encoder is used as it comes, with no training."""

import numpy as np
from numpy.typing import NDArray

from detector.checks.objection import Objection
from detector.claims import Claim
from detector.reading import Reading
from navmodels.grounding.names import ALIKE_ROOMS, LARGE, OBJECT_NAMES
from navmodels.grounding.pixels import EVEN_ODDS, PixelGrounder
from navmodels.grounding.sight import HEADINGS
from navmodels.language.directions import opposite
from navmodels.language.landmarks import LANDMARKS, VAGUE, family
from navmodels.language.phrases import COLOURS

# The scores at which a claim is as likely false as true. A small thing may be there and not be seen.
EVEN_ROOM, EVEN_LARGE, EVEN_SMALL = -1.6, -5.6, -10.5
EVEN_COLOUR, EVEN_SIDE = 3.6, 1.2  # by how much a rival must win
SYNONYM = 0.93  # the likeness between two names for one thing
UNCLEAR = -3.0  # a weaker objection than this is none
# Colours that people, lighting and the encoder take for each other.
ALIKE_COLOURS = (
    {"red", "orange", "pink", "brown", "purple"},
    {"orange", "yellow", "brown"},
    {"yellow", "green"},
    {"blue", "purple"},
    {"white", "grey"},
    {"black", "grey", "brown"},
)


def check(claim: Claim, reading: Reading, pixels: PixelGrounder) -> Objection | None:
    checks = {"room": _room, "object": _object, "colour": _colour, "side": _side}
    if claim.kind not in checks or reading.actions[claim.number].meaning[1] in VAGUE:
        return None
    objection = checks[claim.kind](claim, reading, pixels)
    return objection if objection and objection.strength > UNCLEAR else None


def _room(claim: Claim, reading: Reading, pixels: PixelGrounder) -> Objection:
    """Other rooms win every view that could show this one."""
    alike = ALIKE_ROOMS.get(claim.noun) or ALIKE_ROOMS.get(claim.phrase.meaning)
    names = (*_wordings(claim, claim.phrase.meaning), *(alike or ()))
    shares = np.array([pixels.rooms(source, names).max() for source in reading.route.panoramas])
    best = (shares + 0.6 * np.log(reading.nearness(claim))).max()
    # A room that is only passed may be behind a door, and an unlisted one may be any corner, such as a "nook".
    even = EVEN_ROOM - 0.7 * (not claim.inside) - 2.5 * (not alike)
    return Objection("pictures", float(2 * (even - best)))


def _object(claim: Claim, reading: Reading, pixels: PixelGrounder) -> Objection:
    """Other things win every region that could hold this one."""
    meaning = claim.phrase.meaning
    likeness = pixels.likeness(meaning if meaning in LANDMARKS else claim.noun, OBJECT_NAMES)
    large = OBJECT_NAMES[likeness.argmax()] in LARGE
    best = (_scores(claim, reading, pixels, large).max(1) + 1.8 * np.log(reading.nearness(claim))).max()
    # The less a name is like any that is listed, the less sure it is that it is a thing of that size, or a thing.
    even = (EVEN_LARGE if large else EVEN_SMALL) - 30 * max(SYNONYM - likeness.max(), 0)
    return Objection("pictures", float(even - best))


def _colour(claim: Claim, reading: Reading, pixels: PixelGrounder) -> Objection | None:
    """The thing is there, its colour does not help to find it, and a quite different colour does."""
    sources = [s for s, near in zip(reading.route.panoramas, reading.nearness(claim), strict=True) if near > 0.25]

    def best(*names: str) -> NDArray[np.float32]:
        return np.max([pixels.matches(source, names).max((0, 1)) for source in sources], 0)

    word = reading.instruction[claim.start : claim.end].lower()
    plain, *own = best(claim.noun, f"{word} {claim.noun}", f"{claim.colour} {claim.noun}")
    if max(own) > plain + 1 or _scores(claim, reading, pixels).max() < EVEN_LARGE:
        return None
    alike = {claim.colour}.union(*(group for group in ALIKE_COLOURS if claim.colour in group))
    rivals = sorted(set(COLOURS.values()) - alike)
    odds = best(*(f"{colour} {claim.noun}" for colour in rivals))
    even = EVEN_COLOUR + 3 * (claim.colour in ("white", "grey", "black"))  # these take on the colour of the light
    return Objection("pictures", float(0.8 * (odds.max() - max(own) - even)), rivals[odds.argmax()])


def _side(claim: Claim, reading: Reading, pixels: PixelGrounder) -> Objection | None:
    """The thing shows more plainly on the other side, over the stretches of the route where the claim could apply."""
    route, hand = reading.route, 1 if claim.phrase.meaning == "side:right" else -1
    scores, slots = _scores(claim, reading, pixels), reading.slots[claim.number]
    if len(scores) < 2 or scores.max() < EVEN_ODDS:
        return None
    along = 2 * np.logaddexp(scores[:-1] / 2, scores[1:] / 2)  # (stretches, headings), as seen from both ends
    sides = hand * np.sin(HEADINGS - route.leaving[:-1, None])
    own, other = (np.where(sign * sides > 0.35, along, -np.inf).max(1) for sign in (1, -1))
    weights = (slots[:-1] + 0.6 * slots[1:] + 0.05) * np.exp(np.maximum(own, other).clip(None, 0) / 2)
    even = EVEN_SIDE + 2 * (family(reading.actions[claim.number].meaning[1]) == "door")  # doors are on every side
    return Objection("pictures", float(np.average(other - own, weights=weights) - even), opposite(claim.phrase.meaning))


def _scores(claim: Claim, reading: Reading, pixels: PixelGrounder, large: bool = False) -> NDArray[np.float32]:
    """(viewpoints, headings): how plainly the claim's object shows, under the wording that suits it best."""
    names = _wordings(claim, reading.actions[claim.number].meaning[1])
    return np.array([pixels.objects(source, names, large).max(1) for source in reading.route.panoramas])


def _wordings(claim: Claim, meaning: str) -> tuple[str, ...]:
    """The noun, the whole phrase and the usual name. A colour is left out, since it is a claim of its own."""
    whole = " ".join(word for word in claim.description.split() if word not in COLOURS)
    return tuple(dict.fromkeys(filter(None, (claim.noun, whole, meaning if meaning in LANDMARKS else ""))))
