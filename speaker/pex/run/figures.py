"""A run's figures, with 95% bootstrap intervals. Texts are resampled whole, since a text's explanations go together."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from navcore.bootstrap import draws, estimate
from navcore.classification import macro_f1

STRICT = 2  # the paper's second cut-off
EDGES = (-2, -1, -0.5, 0, 0.5, 1, 2)  # of the histogram; each bin includes its upper edge


def consistency(original: NDArray, optimised: NDArray) -> dict[str, Any]:
    """Both are (texts, explanations) of scores, for the same texts."""
    texts = draws(len(original))

    def mean(values: NDArray) -> NDArray:
        return values.mean(1)[texts].mean(1)

    def summary(scores: NDArray) -> dict[str, Any]:
        return {
            "pex": estimate(mean(scores)),
            "inconsistent": estimate(mean(scores <= 0)),
            "below_2": estimate(mean(scores < STRICT)),
            "histogram": np.bincount(np.searchsorted(EDGES, scores.ravel()), minlength=len(EDGES) + 1).tolist(),
        }

    with np.errstate(divide="ignore", invalid="ignore"):
        reduction = estimate(1 - mean(optimised <= 0) / mean(original <= 0))
    return {"original": summary(original), "optimised": summary(optimised), "reduction": reduction}


def worse(by_prediction: dict[str, dict[str, Any]]) -> list[str]:
    """The labels whose explanations are inconsistent more often after DPO, given each one's `consistency`."""
    return [
        label
        for label, own in by_prediction.items()
        if own["optimised"]["inconsistent"]["mean"] > own["original"]["inconsistent"]["mean"]
    ]


def pull(scores: NDArray, first_label: NDArray) -> dict[str, Any]:
    """The mean of an analysis's shift of the log odds: towards the first label, towards the prediction, and in size."""
    means = {"shift": np.where(first_label, scores, -scores), "pex": scores, "size": np.abs(scores)}
    return {name: estimate(values[draws(len(values))].mean(1)) for name, values in means.items()}


def simulatability(teacher: Sequence[bool], students: dict[str, list[list[bool]]]) -> dict[str, Any]:
    """`students` has each kind's (seeds, texts) predictions. Seeds are resampled too, and alike for every kind."""
    texts, truth, scores = draws(len(teacher)), np.array(teacher), {}
    for kind, guesses in students.items():
        each = np.stack([macro_f1(truth[texts], np.array(one)[texts]) for one in guesses], 1)
        scores[kind] = np.take_along_axis(each, draws(len(guesses), seed=1), 1).mean(1)
    gains = {f"optimised - {kind}": scores["optimised"] - scores[kind] for kind in scores if kind != "optimised"}
    return {name: estimate(values) for name, values in (scores | gains).items()}
