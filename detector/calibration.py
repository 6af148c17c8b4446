"""Turns the judge's scores, which contrastive training fixes only up to a constant, into probabilities."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit

from navcore.errors import InputError

THRESHOLDS = np.linspace(0.05, 0.9, 86)


@dataclass(frozen=True)
class Calibration:
    slope: float = 1.0
    bias: float = 0.0
    extrinsic_slope: float = 0.0  # how much more to believe a phrase that looks surplus than one that looks wrong
    intrinsic_slope: float = 1.0
    intrinsic_bias: float = 0.0
    threshold: float = 0.5

    def probability(self, scores: ArrayLike, intrinsic: ArrayLike) -> NDArray[np.float64]:
        return expit(_inputs(scores, intrinsic) @ [self.slope, self.bias, self.extrinsic_slope])

    def intrinsic_probability(self, intrinsic: float) -> float:
        return float(expit(self.intrinsic_slope * intrinsic + self.intrinsic_bias))

    @classmethod
    def fit(cls, scores: NDArray, intrinsic: NDArray, wrong: NDArray, replaced: NDArray) -> "Calibration":
        """From each phrase's outputs, whether it is a hallucination, and whether it needs replacing."""
        if wrong.all() or not wrong.any():
            raise InputError("calibration needs both correct and hallucinated spans")
        slope, bias, extrinsic = _logistic(_inputs(scores, intrinsic), wrong, penalties=[0.1, 0.01, 1.0]).tolist()
        odds = intrinsic[wrong]
        tilt, shift = _logistic(np.stack([odds, np.ones_like(odds)], 1), replaced[wrong], [1.0, 1.0], odds).tolist()
        fitted = cls(slope, bias, extrinsic, 1 + tilt, shift)
        return replace(fitted, threshold=_best_threshold(fitted.probability(scores, intrinsic)))


def _best_threshold(probabilities: NDArray) -> float:
    """By the macro-F1 that the probabilities lead one to expect. On a small set, the observed one is too jagged."""
    flagged = probabilities >= THRESHOLDS[:, None]
    expected = sum(
        (said @ chances) / (said.sum(1) + chances.sum())
        for said, chances in ((flagged, probabilities), (~flagged, 1 - probabilities))
    )
    return round(float(THRESHOLDS[np.argmax(expected)]), 2)


def _inputs(scores: ArrayLike, intrinsic: ArrayLike) -> NDArray[np.float64]:
    return np.stack([np.asarray(scores), np.ones(np.shape(scores)), expit(np.negative(intrinsic))], -1)


def _logistic(inputs: NDArray, targets: NDArray, penalties: list[float], offset: NDArray | float = 0.0) -> NDArray:
    """Ridge logistic regression, by Newton's method with steps of bounded size."""
    weights = np.zeros(inputs.shape[1])
    for _ in range(60):
        predicted = expit(inputs @ weights + offset)
        gradient = inputs.T @ (predicted - targets) + penalties * weights
        step = np.linalg.solve((inputs.T * predicted * (1 - predicted)) @ inputs + np.diag(penalties), gradient)
        weights -= step / max(1.0, np.abs(step).max())
    return weights
