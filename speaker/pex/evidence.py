"""What the detector found at a span: where on the route it is said, and what happens and is seen there."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from detector import Reading
from navcore.spans import Span
from navmodels.language.actions import Action
from navmodels.language.landmarks import LANDMARKS, ROOMS, VAGUE, family
from navmodels.language.surroundings import BACK, SLIGHT, SQUARE, STAIR_RISE

SEEN, UNSEEN = 0.6, 0.25  # between these, the grounding is too unsure to say either
CLEAR_GAIN = 1.0  # in log likelihood
LIKELY = 0.7  # the share of the alignment that must agree with a statement about "here"


@dataclass(frozen=True, eq=False)
class Evidence:
    """The detector's own reading of an instruction, with the questions that a reason needs answered."""

    reading: Reading

    def numbers(self, span: Span) -> list[int]:
        """The actions that have a phrase in the span."""
        return [
            number
            for number, action in enumerate(self.reading.actions)
            if any(span.overlaps(Span(phrase.start, phrase.end)) for phrase in action.phrases)
        ]

    def meanings(self, span: Span) -> dict[str, int]:
        """What the span's phrases mean, each with the number of its action."""
        return {
            phrase.meaning: number
            for number in self.numbers(span)
            for phrase in self.reading.actions[number].phrases
            if span.overlaps(Span(phrase.start, phrase.end)) and not phrase.is_cue
        }

    def here(self, number: int, holds: NDArray[np.bool_]) -> bool:
        """Whether something, known for each viewpoint, holds where the action is said."""
        return float(self.reading.places[number] @ holds) >= LIKELY

    def does(self, move: str, *, clearly: bool = True) -> NDArray[np.bool_]:
        """At each viewpoint, whether the route makes this move: beyond doubt, or on a generous reading."""
        route = self.reading.route
        turns, least = route.turns, (SLIGHT + SQUARE) / 2 if clearly else SLIGHT
        most, rise = (BACK, STAIR_RISE) if clearly else (math.pi, STAIR_RISE / 2)
        moves = {
            "turn:left": (-turns > least) & (-turns <= most),
            "turn:right": (turns > least) & (turns <= most),
            "turn:around": np.abs(turns) > (BACK if clearly else math.pi / 2),
            "turn:straight": (np.abs(turns) < (SLIGHT if clearly else SQUARE)) & (route.lengths > 0),
            "move:up": route.climbs > rise,
            "move:down": route.climbs < -rise,
        }
        return moves[move]

    def presence(self, landmark: str, *, kin: bool = False) -> NDArray[np.float32] | None:
        """At each viewpoint, how surely the landmark is seen, or with `kin` anything easily taken for it.

        None if the detector does not know the name, or has nothing to look at.
        """
        seen = self.reading.example.seen
        if landmark not in LANDMARKS or landmark in VAGUE or not seen.sources[:, 1 if landmark in ROOMS else 2].all():
            return None
        names = [name for name in LANDMARKS if family(name) == family(landmark)] if kin else [landmark]
        return seen.sight[:, [LANDMARKS.index(name) for name in names], 0].max(1).astype(np.float32)

    def is_needless_repeat(self, number: int) -> bool:
        """Whether the action's clause has been said before, and the route is better explained without it.

        The clause must name a landmark: a second "turn left" is seldom the same step as the first.
        """
        actions = self.reading.actions
        own = _clause(actions, actions[number].clause)
        repeated = any(_clause(actions, earlier) == own for earlier in range(actions[number].clause))
        return repeated and any(landmark for _, landmark in own) and self.reading.gains[number, 1] > CLEAR_GAIN


def _clause(actions: Sequence[Action], number: int) -> list[tuple[str, str]]:
    return [action.meaning for action in actions if action.clause == number]


def nearby(holds: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """At each viewpoint, whether something holds there or one step to either side."""
    return np.convolve(holds, np.ones(3))[1:-1] > 0
