"""What is found about each span of an instruction, before calibration."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from scipy.special import log_expit

from detector.checks import Objection, objection_to
from detector.claims import Claim
from detector.reading import Reading
from detector.suggestions import Replacement, replacements
from navmodels.grounding.pixels import PixelGrounder

# What the route is seen through, and whether the model has mentions in its scene. Bare geometry counts as labels.
Setting = Literal["new labels", "new pixels", "remembered labels", "remembered pixels"]


@dataclass(frozen=True, eq=False)
class Verdict:
    start: int
    end: int
    claim: Claim | None = None  # None if the span holds no claim
    objection: Objection | None = None
    score: float = -5.0  # the judge's, higher for a hallucination
    intrinsic: float = 0.0  # the judge's log odds that, if it is one, it needs replacing and not deleting
    replacements: Sequence[Replacement] = ()  # of the claim's own words, the likeliest first
    setting: Setting = "new labels"


def find_verdicts(reading: Reading, pixels: PixelGrounder, asked: Sequence[tuple[int, int]] | None) -> list[Verdict]:
    """For the spans that are `asked` about, or else for every claim that would mean something as a highlight."""
    verdicts = [_verdict(claim, reading, pixels) for claim in reading.claims]
    verdicts = [_with_its_action(verdict, verdicts) for verdict in verdicts]
    if asked is None:
        return [verdict for verdict in verdicts if verdict.claim and verdict.claim.stands_alone]
    return [_verdict_on(start, end, verdicts) for start, end in asked]


def _verdict(claim: Claim, reading: Reading, pixels: PixelGrounder) -> Verdict:
    objection, place = objection_to(claim, reading, pixels), (claim.number, int(claim.phrase.kind != "direction"))
    scores = float(reading.scores[place]), float(reading.intrinsic[place])
    others = replacements(claim, objection, reading, pixels)
    return Verdict(claim.start, claim.end, claim, objection, *scores, others, _setting(reading))


def _setting(reading: Reading) -> Setting:
    seen = reading.example.seen
    if seen.heard[:, -1].any():
        return "remembered pixels" if seen.has_pixels else "remembered labels"
    return "new pixels" if seen.has_pixels else "new labels"


def _with_its_action(verdict: Verdict, verdicts: Sequence[Verdict]) -> Verdict:
    """If "the piano" is to be deleted, so is its "walk past"; and "the stairs" go with a climb that is not made.

    That alone never makes a step likelier false than true.
    """
    claim = verdict.claim
    if not claim or claim.kind in ("colour", "side", "turn"):
        return verdict
    objections = [verdict.objection] if verdict.objection else []
    for other in verdicts:
        if other.claim and other.claim.number == claim.number and other.objection and not other.objection.instead:
            shared = min(other.objection.strength, 0.0) + float(log_expit(-other.intrinsic))
            is_climb = other.claim.kind == "climb"
            objections.append(other.objection if is_climb else other.objection._replace(strength=shared))
    return replace(verdict, objection=max(objections, key=lambda objection: objection.strength, default=None))


def _verdict_on(start: int, end: int, verdicts: Sequence[Verdict]) -> Verdict:
    """A span is as wrong as its worst claim. Nothing speaks against a span that holds none."""

    def badness(verdict: Verdict) -> tuple[bool, float, float]:
        is_cue = verdict.claim is not None and verdict.claim.phrase.is_cue
        return not is_cue, verdict.objection.strength if verdict.objection else -99.0, verdict.score

    inside = [verdict for verdict in verdicts if verdict.start < end and start < verdict.end]
    return replace(max(inside, key=badness), start=start, end=end) if inside else Verdict(start, end)
