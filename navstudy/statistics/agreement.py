"""How far people agree on yes-or-no labels."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from navstudy.statistics.estimates import Estimate
from navstudy.statistics.inference import ALPHA
from navstudy.statistics.sample import Floats


def krippendorff_alpha(items: Sequence[NDArray[np.bool_]]) -> Estimate:
    """Alpha for nominal data, with a jackknife interval over the items. `n` counts the items.

    An item is an array of (people, units), and counts if it has two people or more. Alpha is undefined, and so None,
    if every label is the same.
    """
    from scipy.special import stdtrit

    totals = np.array([_totals(item) for item in items if len(item) > 1]).reshape(-1, 3)
    count, alpha = len(totals), float(_alpha(totals.sum(axis=0)))
    if not np.isfinite(alpha):
        return Estimate(count)
    without_each = _alpha(totals.sum(axis=0) - totals)
    if count < 3 or not np.isfinite(without_each).all() or not without_each.var():
        return Estimate(count, alpha)
    reach = float(stdtrit(count - 1, 1 - ALPHA / 2) * np.sqrt((count - 1) * without_each.var()))
    return Estimate(count, alpha, max(-1.0, alpha - reach), min(1.0, alpha + reach))


def _totals(item: NDArray[np.bool_]) -> tuple[float, float, float]:
    """The item's yeses, its noes, and its coincidences of a yes with a no."""
    yes, no = item.sum(axis=0), (~item).sum(axis=0)
    return int(yes.sum()), int(no.sum()), int((yes * no).sum()) / (len(item) - 1)


def _alpha(totals: Floats) -> Floats:
    yes, no, mixed = totals.T
    with np.errstate(all="ignore"):
        return 1 - (yes + no - 1) * mixed / (yes * no)
