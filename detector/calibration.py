"""Turns what speaks against a claim, and the judge's score, into the probability that the claim is false."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from detector.verdicts import Setting, Verdict
from navcore.errors import InputError

UNOPPOSED = 0.1  # scales the probability of a claim that nothing speaks against, which keeps it below any threshold
UNOPPOSED_STRENGTH = -5.0
THRESHOLDS = np.linspace(0.15, 0.9, 76)
NEW_LABELS_BIASES = np.linspace(1.5, -1.5, 31)
_OWN_ODDS = np.array([0.0, 0.0, 0.0, 1.0, 0.0, 0.0])  # the weights that pass on a check's strength as it is


@dataclass(frozen=True)
class Calibration:
    """A logistic regression, for the `settings` that it was fitted in. Elsewhere the checks keep their own odds.

    The judge's scores mean something else in a new scene than in a remembered one, and with pixels than with labels,
    while a check's do not. For the same reason the judge has no say in what the pictures speak against.
    """

    slope: float = 0.0  # on the judge's score
    bias: float = 0.0
    extrinsic_slope: float = 0.0  # how much more to believe a phrase that looks surplus than one that looks wrong
    strength_slope: float = 1.0
    surplus_bias: float = 0.0
    pictures_bias: float = 0.0
    intrinsic_slope: float = 1.0
    intrinsic_bias: float = 0.0
    threshold: float = 0.5
    settings: Sequence[Setting] = ()
    # By the objection's ground, for new scenes with labels if those are not among the settings.
    new_labels_biases: Mapping[str, float] = field(default_factory=dict)

    def probabilities(self, verdicts: Sequence[Verdict]) -> NDArray[np.float64]:
        inputs, offsets = _inputs(verdicts)
        own = inputs @ _OWN_ODDS + [self._new_labels_bias(verdict) for verdict in verdicts]
        odds = np.where([verdict.setting in self.settings for verdict in verdicts], inputs @ self._weights, own)
        return expit(odds + offsets) * [1 if verdict.objection else UNOPPOSED for verdict in verdicts]

    def intrinsic_probability(self, intrinsic: float) -> float:
        return float(expit(self.intrinsic_slope * intrinsic + self.intrinsic_bias))

    def _new_labels_bias(self, verdict: Verdict) -> float:
        ground = verdict.objection.ground if verdict.objection and verdict.setting == "new labels" else ""
        return self.new_labels_biases.get(ground, 0.0)

    @property
    def _weights(self) -> list[float]:
        return [self.slope, self.bias, self.extrinsic_slope, self.strength_slope, self.surplus_bias, self.pictures_bias]

    @classmethod
    def fit(cls, verdicts: Sequence[Verdict], wrong: NDArray, replaced: NDArray) -> Calibration:
        """From whether each verdict's span is a hallucination, and whether it needs replacing."""
        if wrong.all() or not wrong.any():
            raise InputError("calibration needs both correct and hallucinated spans")
        opposed = np.array([verdict.objection is not None for verdict in verdicts])
        inputs, offsets = (values[opposed] for values in _inputs(verdicts))
        changes = _logistic(inputs, wrong[opposed], [1.0, 0.1, 1.0, 3.0, 1.0, 1.0], offsets + inputs @ _OWN_ODDS)
        odds = np.array([verdict.intrinsic for verdict in verdicts])[wrong]
        tilt, shift = _logistic(np.stack([odds, np.ones_like(odds)], 1), replaced[wrong], [1.0, 1.0], odds).tolist()
        fitted = cls(*[*(_OWN_ODDS + changes).tolist(), 1 + tilt, shift])
        fitted = replace(fitted, settings=sorted({verdict.setting for verdict in verdicts if verdict.claim}))
        return replace(fitted, threshold=_best_threshold(fitted.probabilities(verdicts)))

    def sparing(self, correct: Sequence[Sequence[Verdict]], share: float) -> Calibration:
        """With the threshold raised, if need be, until at most `share` of these correct instructions get a flag."""
        raised = (replace(self, threshold=round(float(t), 2)) for t in THRESHOLDS if t > self.threshold)
        return _first_sparing([self, *raised], correct, share)

    def for_new_labels(self, correct: Sequence[Sequence[Verdict]], share: float) -> Calibration:
        """As sensitive in new scenes with labels as it can be, while it flags at most `share` of these instructions.

        Turns and climbs may take up half of that, and labels the rest.
        """
        if "new labels" in self.settings:
            return self
        of_geometry = [[v for v in own if v.objection and v.objection.ground == "geometry"] for own in correct]
        for_geometry = _first_sparing(self._biased("geometry"), of_geometry, share / 2)
        return _first_sparing(for_geometry._biased("labels"), correct, share)

    def _biased(self, ground: str) -> list[Calibration]:
        biases = ({**self.new_labels_biases, ground: round(float(bias), 1)} for bias in NEW_LABELS_BIASES)
        return [replace(self, new_labels_biases=each) for each in biases]


def _first_sparing(options: list[Calibration], correct: Sequence[Sequence[Verdict]], share: float) -> Calibration:
    """The first that flags at most `share` of the instructions; or else the last."""
    opposed = [(number, verdict) for number, own in enumerate(correct) for verdict in own if verdict.objection]
    numbers, verdicts = np.array([number for number, _ in opposed]), [verdict for _, verdict in opposed]
    for option in options:
        if len(set(numbers[option.probabilities(verdicts) >= option.threshold])) <= share * len(correct):
            break
    return option


def _best_threshold(probabilities: NDArray) -> float:
    """By the macro-F1 that the probabilities lead one to expect. On a small set, the observed one is too jagged."""
    flagged = probabilities >= THRESHOLDS[:, None]
    expected = sum(
        (said @ chances) / (said.sum(1) + chances.sum())
        for said, chances in ((flagged, probabilities), (~flagged, 1 - probabilities))
    )
    return round(float(THRESHOLDS[np.argmax(expected)]), 2)


def _inputs(verdicts: Sequence[Verdict]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """(verdicts, weights), and the part of the log odds that is not fitted."""
    inputs, offsets = np.zeros((len(verdicts), 6)), np.zeros(len(verdicts))
    for row, verdict in enumerate(verdicts):
        ground, strength = verdict.objection[:2] if verdict.objection else ("", UNOPPOSED_STRENGTH)
        if ground == "pictures":
            inputs[row, 5], offsets[row] = 1, strength
        else:
            inputs[row, :5] = verdict.score, 1, expit(-verdict.intrinsic), strength, ground == "surplus"
    return inputs, offsets


def _logistic(inputs: NDArray, targets: NDArray, penalties: list[float], offset: NDArray) -> NDArray:
    """Ridge logistic regression, by Newton's method with steps of bounded size."""
    weights = np.zeros(inputs.shape[1])
    for _ in range(60):
        predicted = expit(inputs @ weights + offset)
        gradient = inputs.T @ (predicted - targets) + penalties * weights
        step = np.linalg.solve((inputs.T * predicted * (1 - predicted)) @ inputs + np.diag(penalties), gradient)
        weights -= step / max(1.0, np.abs(step).max())
    return weights
