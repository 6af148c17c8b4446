"""Turns and climbs, against the shape of the route."""

import math

import numpy as np

from detector.checks.objection import Objection
from detector.claims import Claim
from detector.model.examples import DIRECTION_INDEX
from detector.reading import Reading
from navmodels.language.directions import opposite

LEAST_TURN = math.radians(20)
ABOUT_TURN = math.radians(135)  # people call this much a left turn or a right turn, whichever way it is shorter
TURNED_ROUND = math.radians(75)  # people say "turn around" for as little as this
EVEN_FIT = 2.0  # how much better, in log likelihood, the other turn must fit for the odds to be even
LEAST_CLIMB = 0.12  # metres
A_STOREY = 1.0  # photos that differ less in height than this may have been placed on a flat map


def check(claim: Claim, reading: Reading) -> Objection | None:
    if claim.kind == "climb":
        return _climb(claim, reading)
    if claim.kind == "turn":
        return (_turn_around if claim.phrase.meaning == "turn:around" else _turn)(claim, reading)
    return None


def _turn(claim: Claim, reading: Reading) -> Objection | None:
    """The aligner weighs the turn against its opposite, over every way of placing the whole instruction."""
    said, other = claim.phrase.meaning, opposite(claim.phrase.meaning)
    turns = reading.route.turns * (1 if said == "turn:right" else -1)
    if not (turns < -LEAST_TURN).any():
        return None
    own, rival = np.log(reading.fits[claim.number, [DIRECTION_INDEX[said], DIRECTION_INDEX[other]]])
    either_way = reading.places[claim.number] @ (np.abs(turns) > ABOUT_TURN)
    return Objection("geometry", float(rival - own - EVEN_FIT - 1.5 * either_way), other) if rival > own else None


def _turn_around(claim: Claim, reading: Reading) -> Objection | None:
    """Only an opening "turn around" is checked. Later ones may be about a corner, or a look back."""
    turns = reading.route.turns
    if claim.number or max(abs(turns[0]), abs(turns[:2].sum())) > TURNED_ROUND:
        return None
    return Objection("geometry", 0.5 if abs(turns[0]) < 2 * LEAST_TURN else -1.0)


def _climb(claim: Claim, reading: Reading) -> Objection | None:
    route, said = reading.route, claim.phrase.meaning
    climbs = route.climbs * (1 if said == "move:up" else -1)
    has_no_heights = route.panoramas and np.ptp(route.scene.positions[:, 2]) < A_STOREY
    if has_no_heights or climbs.max() > LEAST_CLIMB:
        return None
    if climbs.min() < -2 * LEAST_CLIMB:
        return Objection("geometry", 2.0, opposite(said))
    return Objection("geometry", 0.7)
