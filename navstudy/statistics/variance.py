"""How uncertain a weighted sum of condition means is, when participants and routes are both samples.

The variance is cluster-robust in two ways: what participants contribute, plus the covariance of different people on one
route. docs/analysis.md gives the formulas.
"""

from collections.abc import Sequence

import numpy as np

from navstudy.statistics.sample import Clusters, Floats, Sample

SHRINKAGE = 2  # skill is judged as if a participant also had this many average trials, since a few trials say little


class Combination:
    """Coefficients are in the order of the sample's condition labels: [1] is a mean and [-1, 1] a difference.

    Everything that depends on the design alone is worked out once, so many outcomes or simulations cost little more.
    """

    def __init__(self, sample: Sample, coefficients: Sequence[float]) -> None:
        self.sample, conditions = sample, sample.conditions
        self.weights = (np.asarray(coefficients) / conditions.sizes)[conditions.codes, None]
        # The share of its condition that each trial's participant, route and cell hold.
        people, routes, cells = (
            clusters.crossed(conditions).own_size / conditions.own_size
            for clusters in (sample.participants, sample.routes, sample.cells)
        )
        self.estimable = bool(max(people.max(), routes.max()) < 1)  # each condition has two of both
        if self.estimable:
            # Residuals from a mean that a cluster helped to make are too small, by this much (Bell and McCaffrey).
            self._people, self._routes, self._cells = (1 / np.sqrt(1 - share) for share in (people, routes, cells))
            self._people_df = self._df(sample.participants, people)
            self._routes_df = self._df(sample.routes, routes)

    def value(self, outcomes: Floats) -> Floats:
        return np.einsum("i,ij->j", self.weights[:, 0], outcomes)

    def variance(self, outcomes: Floats) -> tuple[Floats, Floats]:
        """The variance of `value` and its degrees of freedom, for each column. Needs `estimable`."""
        sample, people, routes = self.sample, self.sample.participants, self.sample.routes
        residuals = outcomes - sample.conditions.means(outcomes)[sample.conditions.codes]
        scores = self.weights * residuals
        by_people = people.squares(scores * self._people)

        # Within subjects a participant's skill cancels from a difference. Left in, it would only make the routes'
        # part noisy, so it is taken out, as measured on the participant's other trials.
        steadied = scores
        if (cancelled := self._cancelled(people)).any():
            others = (people.totals(residuals)[people.codes] - residuals) / (people.own_size - 1 + SHRINKAGE)
            steadied = scores - cancelled * others
        by_routes, by_cells = routes.squares(steadied * self._routes), sample.cells.squares(steadied * self._cells)

        # As in a quasi-F test: the routes' term has all that varies from trial to trial, and participants add only what
        # their trials have in common. Centring hides one route's share of that.
        kept = self._routes_df / (self._routes_df + 1)
        variance = by_routes + (by_people - by_cells) / kept

        # That sum has a difference in it, and by chance can be too small. The least that is believable is the smaller
        # of the two one-way variances, once any route difficulty that the design cancels is taken out.
        if (cancelled := self._cancelled(routes)).any():
            by_people = people.squares((scores - cancelled * routes.means(residuals)[routes.codes]) * self._people)
        variance = np.maximum(variance, np.minimum(by_routes * kept, by_people))

        # After Satterthwaite: the more of the variance is due to routes, the more their number limits what is known.
        spread = by_people**2 / self._people_df + by_routes**2 / self._routes_df
        df = np.divide(variance**2, spread, out=np.ones_like(spread), where=spread > 0)
        return variance, df.clip(min(self._people_df, self._routes_df), self._people_df)

    def _cancelled(self, clusters: Clusters) -> Floats:
        """The part of each trial's weight that the other trials of its cluster offset."""
        part = self.weights - clusters.means(self.weights)[clusters.codes]
        return np.where(np.abs(part) > 1e-12, part, 0.0)

    def _df(self, clusters: Clusters, share: Floats) -> float:
        """Welch's degrees of freedom, from cluster sizes: a few large clusters count for less than their number."""
        conditions, load = self.sample.conditions, self.weights**2
        effective = 1 / conditions.means(share)
        by_condition, by_cluster = conditions.totals(load), clusters.totals(load)
        separate = load.sum() ** 2 / (by_condition**2 / (effective - 1)).sum()
        shared = load.sum() ** 2 / (by_cluster**2).sum() - 1
        return max(1.0, float(min(separate, shared)))
