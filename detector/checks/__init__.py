"""What speaks against a claim. Not seeing a thing, or not knowing a wording, is never enough."""

from detector.checks import geometry, labels, pictures, surplus
from detector.checks.objection import Objection
from detector.claims import Claim
from detector.reading import Reading
from navmodels.grounding.pixels import PixelGrounder

__all__ = ["Objection", "objection_to"]


def objection_to(claim: Claim, reading: Reading, pixels: PixelGrounder) -> Objection | None:
    """The strongest, if there is any. Pictures are used where the whole route has them, and labels elsewhere."""
    found = (
        geometry.check(claim, reading),
        pictures.check(claim, reading, pixels) if reading.example.seen.has_pixels else labels.check(claim, reading),
        *surplus.check(claim, reading),
    )
    return max(filter(None, found), key=lambda objection: objection.strength, default=None)
