from typing import Literal, NamedTuple

Ground = Literal["geometry", "labels", "pictures", "surplus"]


class Objection(NamedTuple):
    """Something that speaks against a claim."""

    ground: Ground
    strength: float  # the log odds that the claim is false, on this ground alone
    instead: str = ""  # what would be true, if the check can tell: a direction's meaning, or a colour
