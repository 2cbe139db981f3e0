"""The mean of one amount per row, whose leave-one-out values need no second pass over the rows."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from trueerror.stats.arrays import Array
from trueerror.stats.cached import cached
from trueerror.stats.jackknife import Block, Jackknife, common_unit, in_units, power_sums, spread_of, summed
from trueerror.stats.layout import Layout
from trueerror.stats.totals import RowTotals, Statistics

_ROWS_TO_GUESS_FROM = 1000


class Mean(NamedTuple):
    amount: Array
    rows: Array | float = 1.0


def mean_of(sums: Mean) -> Array:
    return sums.amount / sums.rows


class MeanTotals(RowTotals):
    """Leaving a row out moves a plain mean in proportion to its amount, so the amounts' own powers will do."""

    def __init__(self, amounts: Callable[[slice], Array], layout: Layout) -> None:
        super().__init__(lambda rows: Mean(amounts(rows)), layout)

    def sums(self, grouped: bool) -> Statistics:
        return self._powers[0] if self._in_one_pass else super().sums(grouped)

    @property
    def _in_one_pass(self) -> bool:
        layout = self.layout
        return layout.mass is None and layout.groups is None and layout.slices.has_long_runs

    def without_rows(self, formula: Any) -> Iterator[Block]:
        if formula is not mean_of or self.layout.alike is not None:
            yield from super().without_rows(formula)
            return
        value, mass = self.value(formula), self.total.rows
        share = 1 / (mass - 1)
        for rows, block in self.layout.blocks:
            shifts, weights = block.slices.at(value) - self.statistics(rows).amount, block.weights
            shifts *= (
                block.slices.at(share) if weights is None else weights / (block.slices.at(mass) - weights)
            )
            yield Block(shifts, block.slices, block.counts)

    def _jackknife(self, formula: Any, grouped: bool) -> Jackknife:
        jackknife = super()._jackknife(formula, grouped)
        if self._in_one_pass and formula is mean_of and not jackknife.known:
            total, sums, unit = self._powers
            if self.layout.is_plain or _keep_their_digits(sums):
                spread = spread_of(sums, jackknife.scale, unit / np.maximum(total.rows - 1, 1.0))
                jackknife.known.append(spread._replace(skew=-spread.skew, bias=np.zeros_like(spread.bias)))
        return jackknife

    @cached
    def _powers(self) -> tuple[Mean, Array, float]:
        """The total, and the power sums of the amounts measured from a first guess of their mean, with their unit."""
        blocks = (Block(self.statistics(rows).amount, own.slices) for rows, own in self.layout.blocks)
        first = next(blocks)
        # No one guess suits many slices.
        guess, unit = _first_guess(first.shifts) if self.layout.is_plain else (0.0, 1.0)

        def sums_of(block: Block) -> Array:
            amounts = block.shifts - guess if guess else block.shifts
            return power_sums(in_units(amounts, unit), block.slices, None)

        sums = summed([chain([first], blocks)], sums_of)
        undefined, count, from_guess = sums[:3]
        amount = np.where(undefined > 0, np.nan, guess * count + unit * from_guess)
        return Mean(amount, self.layout.rows), sums, unit


def _keep_their_digits(sums: Array) -> bool:
    """Whether every slice's amounts are all zero, or of a usual size and far enough apart for their size."""
    undefined, count, first, second = sums[:4]
    is_usual = (second > 1e-60) & (second < 1e60) & (first * first < 0.999 * count * second)
    return bool((is_usual | ((first == 0) & (second == 0))).all() and not undefined.any())


def _first_guess(amounts: Array) -> tuple[float, float]:
    """What to measure the amounts from, which matters only where they lie close together, and their unit."""
    some = amounts[:_ROWS_TO_GUESS_FROM]
    mean, least = float(some.mean()), float(some.min())
    if not math.isfinite(mean):
        return 0.0, 1.0
    return (mean if 2 * least > mean else 0.0), common_unit(np.abs(np.array([mean])))
