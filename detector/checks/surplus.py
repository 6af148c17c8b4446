"""Steps that the route has no room for: loops, turns that it does not make, and clauses that it is better without."""

import math

from detector.checks.objection import Objection
from detector.claims import Claim
from detector.reading import Reading
from navmodels.language.directions import group_of
from navmodels.language.landmarks import VAGUE

A_TURN = math.radians(30)
# A route may well pass several of these.
_COMMON = VAGUE | {"door", "archway", "hallway", "stairs", ""}


def check(claim: Claim, reading: Reading) -> list[Objection | None]:
    if claim.kind == "colour":
        return []
    return [test(claim, reading) for test in (_loop, _overshoot, _spare_turn, _needless)]


def _loop(claim: Claim, reading: Reading) -> Objection | None:
    """A step that has been given before. A turn belongs to the loop if it follows the same step both times."""
    actions, number = reading.actions, claim.number
    length = 2 if claim.kind == "turn" else 1
    if (first := number + 1 - length) < 0:
        return None
    direction, landmark = actions[first].meaning
    said = [action.meaning for action in actions]
    earlier = [at for at in range(first) if said[at : at + length] == said[first : number + 1]]
    if not earlier or not landmark or group_of(direction) != "move":
        return None
    same_words = _words(reading, first) in [_words(reading, at) for at in earlier]
    gain = min(max(float(reading.gains[first, 1]), -1.0), 2.0)
    often = len(earlier) > 1
    return Objection("surplus", -2.0 + 2.7 * same_words - 2.2 * (landmark in _COMMON) + 0.4 * gain + 1.5 * often)


def _overshoot(claim: Claim, reading: Reading) -> Objection | None:
    """Walking past the very thing at which one then stops."""
    landmark, (last_direction, goal) = reading.actions[claim.number].meaning[1], reading.actions[-1].meaning
    if claim.phrase.meaning != "move:past" or landmark != goal or landmark in _COMMON:
        return None
    return Objection("surplus", -0.7, "move:to") if group_of(last_direction) in ("stop", "near") else None


def _spare_turn(claim: Claim, reading: Reading) -> Objection | None:
    """A turn that the instruction is better without, most of all on a route with fewer turns that way than it gives."""
    said = claim.phrase.meaning
    if claim.kind != "turn" or said == "turn:around" or (gain := float(reading.gains[claim.number, 0])) <= 0:
        return None
    made = (reading.route.turns * (1 if said == "turn:right" else -1) > A_TURN).sum()
    given = sum(other.kind == "turn" and other.phrase.meaning == said for other in reading.claims)
    return Objection("surplus", min(gain, 4.0) - 3.7 - 1.5 * (given <= made))


def _needless(claim: Claim, reading: Reading) -> Objection | None:
    """A clause without which the route explains the instruction better. This is weak: odd wording does the same."""
    gain = float(reading.gains[claim.number, 1])
    return Objection("surplus", min(gain, 2.0) - 5.5) if gain > 0 else None


def _words(reading: Reading, number: int) -> list[str]:
    phrases = reading.actions[number].phrases
    return reading.instruction[phrases[0].start : phrases[-1].end].lower().split()
