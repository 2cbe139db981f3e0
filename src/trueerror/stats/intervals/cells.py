"""A share of cells, such as labels or spans, of which each row has several that depend on each other."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from trueerror.stats.arrays import Array
from trueerror.stats.intervals.proportions import METHODS
from trueerror.stats.intervals.rules import Limits, Proportion
from trueerror.stats.layout import Layout
from trueerror.stats.totals import Formula, RowTotals


@dataclass(frozen=True)
class ShareOfCells(Proportion):
    """Agresti-Coull on as many independent cells as would give the spread that the units show."""

    def __call__(self, totals: RowTotals, _: Formula, tail: float, method: str = "agresti_coull") -> Limits:
        layout, share, spread = totals.layout, totals.value(self.share), totals.spread(self.share)
        trials = np.broadcast_to(self.trials(totals.statistics(slice(None))), layout.slices.size)
        cells = layout.effective_rows(trials)
        if_independent = share * (1 - share) * cells / np.maximum(cells - 1, 1.0) ** 2
        size = cells / np.fmax(spread.variance / if_independent, 1.0)
        # Where nothing varies, as with a perfect score, each unit counts as a single observation.
        unknown = (if_independent <= 0) | spread.blind
        size = np.where(unknown, _effective_units(layout, trials), size) if unknown.any() else size
        low, high = METHODS[method](np.minimum(share, 1.0), size, spread.critical(tail))
        return Limits(self.then(low), self.then(high), method, np.minimum(size, layout.units))


def _effective_units(layout: Layout, trials: Array) -> Array:
    if layout.groups is not None:
        return layout.effective_groups(trials)
    mass = np.asarray(layout.weigh(trials), float)
    return layout.slices.sum(mass) ** 2 / layout.slices.dot(mass, mass)
