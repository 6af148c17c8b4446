"""Who walked which route in which condition: all that inference needs to know about a design."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Codes = NDArray[np.int64]


class Clusters:
    """Trials grouped by a label. Values have a row for each trial and a column for each outcome."""

    def __init__(self, labels: ArrayLike) -> None:
        from scipy.sparse import csr_array  # slow to import, and most requests to the site analyse nothing

        _, self.codes, self.sizes = np.unique(labels, return_inverse=True, return_counts=True)
        trials = len(self.codes)
        self._members = csr_array((np.ones(trials), (self.codes, np.arange(trials))), (len(self.sizes), trials))

    def __len__(self) -> int:
        return len(self.sizes)

    def totals(self, values: Floats) -> Floats:
        return self._members @ values

    def means(self, values: Floats) -> Floats:
        return self.totals(values) / self.sizes[:, None]

    def squares(self, values: Floats) -> Floats:
        """The sum of the clusters' squared totals: the sum of products over all pairs of trials that share one."""
        totals = self.totals(values)
        return np.einsum("ij,ij->j", totals, totals)

    @property
    def own_size(self) -> Floats:
        """For each trial, the size of its cluster, as a column."""
        return self.sizes[self.codes, None].astype(float)

    def crossed(self, other: Clusters) -> Clusters:
        return Clusters(self.codes * len(other) + other.codes)


@dataclass(frozen=True, eq=False)
class Sample:
    """An integer label for each trial. A condition is any grouping to be compared, such as a speaker."""

    participant: Codes
    route: Codes
    condition: Codes

    def __len__(self) -> int:
        return len(self.condition)

    def __getitem__(self, rows: NDArray | slice) -> Sample:
        return Sample(self.participant[rows], self.route[rows], self.condition[rows])

    @cached_property
    def participants(self) -> Clusters:
        return Clusters(self.participant)

    @cached_property
    def routes(self) -> Clusters:
        return Clusters(self.route)

    @cached_property
    def conditions(self) -> Clusters:
        return Clusters(self.condition)

    @cached_property
    def cells(self) -> Clusters:
        """One participant on one route, which is one trial unless imported results repeat it."""
        return self.participants.crossed(self.routes)
