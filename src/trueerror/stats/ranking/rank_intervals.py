"""The default interval rule for scores that depend on the order of the rows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, ndtri

from trueerror.stats.arrays import Array
from trueerror.stats.intervals.proportions import Bounds, agresti_coull
from trueerror.stats.intervals.rules import Limits
from trueerror.stats.ranking.ranks import RankFormula, RankTotals
from trueerror.stats.roots import crossing

# Below this many degrees of freedom the jackknife alone is too narrow.
_ENOUGH_DF = 20


def newcombe_auc(auc: Array, positives: Array, negatives: Array, z: float) -> Bounds:
    """Newcombe's score interval, from the symmetrised Hanley-McNeil variance. It works at an AUC of 1."""

    def limits(value: float, p: float, n: float) -> tuple[float, float]:
        def rejected(a: float) -> bool:
            pairs = 1 + ((p + n) / 2 - 1) * ((1 - a) / (2 - a) + a / (1 + a))
            return (a - value) ** 2 * p * n > z * z * a * (1 - a) * pairs

        return crossing(rejected, value, 0.0), crossing(rejected, value, 1.0)

    low, high = np.array(list(map(limits, auc.tolist(), positives.tolist(), negatives.tolist()))).T
    return low, high


def share_of_positives(value: Array, positives: Array, _: Array, z: float) -> Bounds:
    return agresti_coull(value, positives, z)


@dataclass(frozen=True)
class RankInterval:
    """The jackknife on the logit scale, widened to hold ``floor`` when few units carry the score."""

    floor: Callable[[Array, Array, Array, float], Bounds]

    def __call__(self, totals: RankTotals, formula: RankFormula, tail: float) -> Limits:
        value, spread = totals.value(formula), totals.spread(formula)
        varies = (spread.variance > 0) & (value > 0) & (value < 1)
        half = spread.critical(tail) * np.sqrt(spread.variance) / (value * (1 - value))
        low, high = (np.where(varies, expit(logit(value) + side), value) for side in (-half, half))
        support = totals.layout.units.copy()
        few = np.isfinite(value) & (
            ~varies | spread.blind | (spread.fewest_df < _ENOUGH_DF) | totals.has_rare_class()
        )
        if few.any():
            sizes = np.array(totals.class_sizes(by_group=False))
            if not totals.layout.design.is_independent:
                effect = np.fmax(spread.variance / totals.by_row(formula).spread.variance, 1.0)
                sizes = np.where(varies & ~spread.blind, sizes / effect, totals.class_sizes(by_group=True))
            positives, negatives = np.fmax(sizes[:, few], 1.0)
            floor = self.floor(value[few], positives, negatives, float(ndtri(tail)))
            low[few], high[few] = np.minimum(low[few], floor[0]), np.maximum(high[few], floor[1])
            support[few] = np.minimum(positives, negatives)
        return Limits(low, high, "logit_jackknife", support)
