"""The median, which needs order statistics: the jackknife fails on it."""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from trueerror.stats.arrays import Array
from trueerror.stats.intervals.rules import Limits, effective_size
from trueerror.stats.layout import Layout
from trueerror.stats.proxies import ProxyTotals
from trueerror.stats.totals import Formula, RowTotals


class _Below(NamedTuple):
    below: Array
    rows: float


def _share(sums: Any) -> Array:
    return sums.below / sums.rows


class MedianTotals(ProxyTotals):
    """Its leave-one-out values are those of the share of rows below the median, not of the median."""

    def __init__(self, values: Array, layout: Layout) -> None:
        super().__init__(layout)
        self._values = values
        # For each slice, the sorted values and the share of the mass up to and including each.
        self._ordered = [self._order(rows) for rows in layout.slices.members()]
        self._median = np.array([_median(*ordered) for ordered in self._ordered])

    def value(self, formula: None) -> Array:
        return self._median

    @property
    def proxy(self) -> tuple[RowTotals, Formula]:
        return self._shares, _share

    def limits(self, tail: float) -> Limits:
        """Woodruff's interval: limits for the share below the median, mapped to the nearest values outside."""
        size, q = effective_size(self._shares, _share, lambda sums: sums.rows, tail)
        bounds = []
        for (values, shares), half in zip(self._ordered, q / (2 * np.sqrt(size)), strict=True):
            middles = (shares + np.concatenate([[0.0], shares[:-1]])) / 2
            low, high = np.searchsorted(middles, [0.5 - half, 0.5 + half])
            bounds.append(
                (values[low - 1] if low else -np.inf, values[high] if high < values.size else np.inf)
            )
        lows, highs = np.array(bounds).T
        return Limits(lows, highs, "order_statistics", size)

    @cached_property
    def _shares(self) -> RowTotals:
        below = (1 - np.sign(self._values - self.layout.slices.at(self._median))) / 2
        return RowTotals(lambda rows: _Below(below[rows], 1.0), self.layout)

    def _order(self, rows: slice | Array) -> tuple[Array, Array]:
        values = self._values[rows]
        if self.layout.mass is None:
            return np.sort(values), np.arange(1, values.size + 1) / values.size
        order = np.argsort(values)
        mass = np.cumsum(self.layout.mass[rows][order])
        return values[order], mass / mass[-1]


def _median(values: Array, shares: Array) -> float:
    # Where exactly half the mass lies on each side, the two middle values are averaged.
    low, high = np.searchsorted(shares, [0.5 - 1e-12, 0.5 + 1e-12])
    return (values[low] + values[high]) / 2
