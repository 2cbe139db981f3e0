"""The sums behind R²: the squared errors, and the variation of the truth."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from trueerror.scoring.tally import Sample
from trueerror.stats.arrays import Array
from trueerror.stats.jackknife import Block
from trueerror.stats.totals import Formula, RowTotals, Statistics

# With less of the squares left as variation, it may be mere rounding.
_LEAST_VARIATION = 1e-12


class FitSums(NamedTuple):
    squared_error: Array
    truth: Array
    squared_truth: Array
    rows: Array | float = 1.0


def unexplained(n: FitSums) -> Array:
    variation = np.square(n.truth)
    variation *= -1 / n.rows
    variation += n.squared_truth
    # What is left when the only differing row is taken out is rounding, not variation.
    if not variation.min(initial=np.inf) > _LEAST_VARIATION * np.max(n.squared_truth, initial=0.0):
        variation[variation <= _LEAST_VARIATION * n.squared_truth] = np.nan
    return np.divide(n.squared_error, variation, out=variation)


class FitTotals(RowTotals):
    """Plain rows are summed, and left out, in half the steps that the general way takes."""

    def __init__(self, sample: Sample) -> None:
        layout, truth, pred = sample.layout, sample.rows.truth, sample.rows.pred
        # Measuring the truth from one of its own values keeps the digits of a target near 1e9, and makes a
        # constant target exactly zero.
        origin = layout.slices.any_of(truth) if layout.origins is None else layout.origins

        def amounts(rows: slice) -> tuple[Array, Array]:
            return truth[rows] - pred[rows], truth[rows] - layout.slices[rows].at(origin)

        def statistics(rows: slice) -> FitSums:
            error, shifted = amounts(rows)
            return FitSums(np.square(error, out=error), shifted, np.square(shifted))

        super().__init__(statistics, layout)
        self._amounts = amounts

    def sums(self, grouped: bool) -> Statistics:
        if not self.layout.is_plain:
            return super().sums(grouped)
        sums = np.zeros((3, 1))
        for rows, block in self.layout.blocks:
            (error, shifted), bins = self._amounts(rows), block.slices
            sums += bins.dot(error, error), bins.sum(shifted), bins.dot(shifted, shifted)
        return FitSums._make([*sums, self.layout.rows])

    def without_rows(self, formula: Formula) -> Iterator[Block]:
        if formula is not unexplained or not self.layout.is_plain:
            yield from super().without_rows(formula)
            return
        value, (_, total, squares, count) = self.value(formula), self.total
        # A row takes its squared distance from the mean out of the variation, times count / (count - 1).
        share = (count - 1) / count
        variation = (squares - total * total / count) * share
        for rows, block in self.layout.blocks:
            error, taken = self._amounts(rows)
            taken -= total / count
            left = variation - np.square(taken, out=taken)
            if left.min() > np.sqrt(_LEAST_VARIATION) * squares:
                np.square(error, out=error)
                error *= share
                taken *= value
                taken -= error
                yield Block(np.divide(taken, left, out=taken), block.slices)
            else:
                yield Block(self._shifts(formula, value, self.statistics(rows), block.slices), block.slices)
