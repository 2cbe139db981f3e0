"""Weighted kappa: agreement beyond chance, where each kind of disagreement has its own cost."""

from __future__ import annotations

from collections.abc import Iterator
from copy import copy

import numpy as np

from trueerror.stats.arrays import Array
from trueerror.stats.bins import Bins
from trueerror.stats.intervals.rules import Limits, design_effect
from trueerror.stats.jackknife import Block
from trueerror.stats.layout import Layout
from trueerror.stats.totals import Totals

# A cost by chance under this share of the whole table's is rounding.
_ROUNDING = 1e-12


class AgreementTotals(Totals):
    """The summed cost and the two margins of each slice. ``costs`` is symmetric, and its diagonal is 0."""

    def __init__(self, truth: Array, pred: Array, costs: Array, layout: Layout) -> None:
        super().__init__(layout)
        self._truth, self._pred, self._costs = truth, pred, costs
        self._cost, self._actual, self._called = self._sums(layout.slices)

    def value(self, formula: None) -> Array:
        return self._kappa(self._cost, self._actual, self._called)

    def without_rows(self, formula: None) -> Iterator[Block]:
        value, mass, classes = self.value(None), self._actual.sum(1), len(self._costs)
        of_truth, of_pred = self._called @ self._costs, self._actual @ self._costs
        by_chance = (self._actual * of_truth).sum(1)
        for rows, block in self.layout.distinct_blocks:
            truth, pred, at = self._truth[rows], self._pred[rows], block.slices.at
            own, weight = self._costs[truth, pred], 1.0 if block.weights is None else block.weights
            first = at(np.arange(mass.size) * classes)
            chance = at(by_chance) - weight * (
                of_truth.take(first + truth) + of_pred.take(first + pred) - weight * own
            )
            chance = np.where(chance > _ROUNDING * at(by_chance), chance, np.nan)
            rest = 1 - (at(self._cost) - weight * own) * (at(mass) - weight) / chance
            yield Block(rest - at(value), block.slices, block.counts)

    def without_groups(self, formula: None) -> Iterator[Block]:
        assert self.layout.groups is not None
        slices, own = self.layout.group_slices, self._sums(self.layout.groups)
        places = slices.at(np.arange(slices.count))
        rest = (
            total[places] - part
            for total, part in zip((self._cost, self._actual, self._called), own, strict=True)
        )
        yield Block(self._kappa(*rest) - slices.at(self.value(None)), slices)

    def limits(self, tail: float) -> Limits:
        """The jackknife around a table with a pseudo-row in each corner, for mistakes too rare to be seen."""
        layout, (effect, q) = self.layout, design_effect(self, None, tail)
        typical = self._actual.sum(1) / layout.effective_rows()
        ends = np.unravel_index(self._costs.argmax(), self._costs.shape)
        corners, copies = [(a, b) for a in ends for b in ends], effect * q * q / 8
        smooth = self._with(corners, copies * typical)
        rows = smooth.by_row(None)
        pulls = np.array(
            [(smooth._with([own], 1e-4 * typical).value(None) - rows.value) / 1e-4 for own in corners]
        )
        half = q * np.sqrt(effect * (rows.spread.variance + copies * (pulls**2).sum(0)))
        return Limits(
            rows.value - half, rows.value + half, "smoothed_table", layout.effective_rows() / effect
        )

    def _with(self, cells: list[tuple[np.intp, np.intp]], mass: Array) -> AgreementTotals:
        """The same rows against totals with more mass in some cells."""
        other, unit = copy(self), np.eye(len(self._costs))
        truth, pred = np.array(cells).T
        other._cost, other._spreads = self._cost + mass * self._costs[truth, pred].sum(), {}
        other._actual = self._actual + np.outer(mass, unit[truth].sum(0))
        other._called = self._called + np.outer(mass, unit[pred].sum(0))
        return other

    def _sums(self, bins: Bins) -> tuple[Array, Array, Array]:
        layout, classes = self.layout, len(self._costs)
        actual, called = (bins.crossed(codes, classes, layout.mass) for codes in (self._truth, self._pred))
        return bins.sum(layout.weigh(self._costs[self._truth, self._pred])), actual, called

    def _kappa(self, cost: Array, actual: Array, called: Array) -> Array:
        mass, by_chance = actual.sum(1), (actual @ self._costs * called).sum(1)
        return np.where(by_chance > _ROUNDING * mass * mass, 1 - cost * mass / by_chance, np.nan)


def smoothed_corners(totals: AgreementTotals, _: None, tail: float) -> Limits:
    return totals.limits(tail)
