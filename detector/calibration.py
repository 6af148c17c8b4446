"""Turns what speaks against a claim, and the judge's score, into the probability that the claim is false."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from detector.verdicts import Verdict
from navcore.errors import InputError

UNOPPOSED = 0.1  # scales the probability of a claim that nothing speaks against, which keeps it below any threshold
UNOPPOSED_STRENGTH = -5.0
THRESHOLDS = np.linspace(0.15, 0.9, 76)


@dataclass(frozen=True)
class Calibration:
    """A logistic regression. As it comes, it leaves the checks' own odds as they are.

    The judge is trained on geometry and labels, so it has no say in what the pictures speak against.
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

    def probabilities(self, verdicts: Sequence[Verdict]) -> NDArray[np.float64]:
        inputs, offsets = _inputs(verdicts)
        opposed = np.array([verdict.objection is not None for verdict in verdicts])
        return expit(inputs @ self._weights + offsets) * np.where(opposed, 1, UNOPPOSED)

    def intrinsic_probability(self, intrinsic: float) -> float:
        return float(expit(self.intrinsic_slope * intrinsic + self.intrinsic_bias))

    @property
    def _weights(self) -> NDArray[np.float64]:
        return np.array(
            [self.slope, self.bias, self.extrinsic_slope, self.strength_slope, self.surplus_bias, self.pictures_bias]
        )

    @classmethod
    def fit(cls, verdicts: Sequence[Verdict], wrong: NDArray, replaced: NDArray) -> "Calibration":
        """From whether each verdict's span is a hallucination, and whether it needs replacing."""
        if wrong.all() or not wrong.any():
            raise InputError("calibration needs both correct and hallucinated spans")
        opposed = np.array([verdict.objection is not None for verdict in verdicts])
        (inputs, offsets), start = _inputs(verdicts), cls()._weights
        offsets = (offsets + inputs @ start)[opposed]
        weights = start + _logistic(inputs[opposed], wrong[opposed], [1.0, 0.1, 1.0, 3.0, 1.0, 1.0], offsets)
        odds = np.array([verdict.intrinsic for verdict in verdicts])[wrong]
        tilt, shift = _logistic(np.stack([odds, np.ones_like(odds)], 1), replaced[wrong], [1.0, 1.0], odds).tolist()
        fitted = cls(*[*weights.tolist(), 1 + tilt, shift])
        return replace(fitted, threshold=_best_threshold(fitted.probabilities(verdicts)))

    def sparing(self, correct: Sequence[Sequence[Verdict]], share: float) -> "Calibration":
        """With the threshold raised, if need be, until at most `share` of these correct instructions get a flag."""
        worst = np.array([self.probabilities(verdicts).max(initial=0) for verdicts in correct])
        allowed = THRESHOLDS[(worst >= THRESHOLDS[:, None]).mean(1) <= share]
        return replace(self, threshold=max(self.threshold, round(float(allowed.min(initial=THRESHOLDS[-1])), 2)))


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
