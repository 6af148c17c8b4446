"""Percentile bootstrap intervals. Resample whole clusters, such as routes, whose members rise and fall together."""

import numpy as np
from numpy.typing import NDArray

RESAMPLES = 2_000


def draws(count: int, seed: int = 0, resamples: int = RESAMPLES) -> NDArray[np.int64]:
    """(1 + resamples, count) numbers of clusters. The first row is the sample itself."""
    return np.vstack([np.arange(count), np.random.default_rng(seed).integers(count, size=(resamples, count))])


def estimate(values: NDArray) -> dict[str, float] | None:
    """The mean and 95% interval, from a statistic of each row of `draws`. None where the sample leaves it undefined."""
    if not np.isfinite(values[0]):
        return None
    low, high = np.percentile(values[np.isfinite(values)], [2.5, 97.5])
    return {"mean": float(values[0]), "low": float(low), "high": float(high)}


def ratio(parts: NDArray, wholes: NDArray, clusters: NDArray) -> dict[str, float] | None:
    """The estimate of sum(parts) / sum(wholes), given each entry's cluster."""
    names, cluster = np.unique(clusters, return_inverse=True)
    drawn = draws(len(names))
    above, below = (np.bincount(cluster, np.asarray(values, float))[drawn].sum(1) for values in (parts, wholes))
    with np.errstate(divide="ignore", invalid="ignore"):
        return estimate(above / below)
