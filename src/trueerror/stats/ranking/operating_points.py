"""A score at the threshold where recall or specificity reaches a target, with the threshold's own uncertainty.

Rows of the *held* class should score low, and the target is the share of them on or under the cut.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from trueerror.stats.arrays import Array
from trueerror.stats.intervals.ratios import correlation
from trueerror.stats.intervals.rules import Limits, Proportion, effective_size
from trueerror.stats.layout import Layout
from trueerror.stats.proxies import ProxyTotals
from trueerror.stats.ranking.ordered import Ordered
from trueerror.stats.totals import Formula, RowTotals

# A threshold's error and the score's own may offset each other, but are not trusted to do so by more.
_LEAST_CORRELATION = -0.5
# The slope of the curve is taken over the same stretch at every level.
_SLOPE_TAIL = 0.975


class _Counts(NamedTuple):
    held: Array
    held_under: Array
    others_under: Array
    others_over: Array
    # `held_under` times how fast the score falls as the target rises.
    traded: Array | float


_TARGET = Proportion(lambda n: n.held_under, lambda n: n.held)


class Reading(NamedTuple):
    """What is read at the cut, and its best value and cut among those that reach each of some targets."""

    share: Proportion
    best: Callable[[Ordered, Ordered, Array], tuple[Array, Array]]


def _most_over(held: Ordered, others: Ordered, targets: Array) -> tuple[Array, Array]:
    cuts = held.quantiles(targets)
    return 1 - others.mass_under(cuts, or_on=True) / others.total, cuts


def _purest_under(held: Ordered, others: Ordered, targets: Array) -> tuple[Array, Array]:
    least = np.maximum(held.quantiles(targets), held.values[0])
    cuts = np.append(held.values[held.values.searchsorted(least.min()) :], np.inf)
    right, wrong = (own.mass_under(cuts, or_on=True) for own in (held, others))
    purity = right / (right + wrong)
    places = [start + purity[start:].argmax() for start in cuts.searchsorted(least)]
    return purity[places], cuts[places]


OTHERS_OVER = Reading(
    Proportion(lambda n: n.others_over, lambda n: n.others_over + n.others_under), _most_over
)
PURITY_UNDER = Reading(
    Proportion(lambda n: n.held_under, lambda n: n.held_under + n.others_under), _purest_under
)


class OperatingPoint(ProxyTotals):
    def __init__(self, score: Array, held: Array, layout: Layout, target: float, reading: Reading) -> None:
        super().__init__(layout)
        self._score, self._held, self._target, self._reading = score, held, target, reading
        self._ordered = [
            [
                Ordered.of(
                    score[rows], None if layout.mass is None else layout.mass[rows], np.flatnonzero(own)
                )
                for own in (held[rows], ~held[rows])
            ]
            for rows in layout.slices.members()
        ]
        self._value, self._cut = self._best(np.full((layout.slices.count, 1), target))[..., 0]
        self._counts = self._counted(None)

    def value(self, formula: None) -> Array:
        return self._value

    @cached_property
    def proxy(self) -> tuple[RowTotals, Formula]:
        half, strict, lenient = self._moved(_SLOPE_TAIL)
        share = self._reading.share.share
        return self._counted((lenient - strict) / (2 * half)), lambda n: share(n) + n.traded / n.held

    def limits(self, tail: float) -> Limits:
        """Two margins on each side: the score's own, and how far it moves as the target does (Woodruff)."""
        value, share = self._value, self._reading.share
        own, (_, strict, lenient) = share(self._counts, share.share, tail), self._moved(tail)
        # Shares of different rows move together only through their groups.
        apart = self._reading is OTHERS_OVER and self.layout.design.is_independent
        r = (
            0.0
            if apart
            else np.maximum(correlation(self._counts, _TARGET.share, share.share), _LEAST_CORRELATION)
        )
        down, up = (
            np.sqrt(a * a + b * b + 2 * r * a * b)
            for a, b in ((value - own.low, value - strict), (own.high - value, lenient - value))
        )
        return Limits(value - down, value + up, "woodruff", own.support)

    def _moved(self, tail: float) -> tuple[Array, Array, Array]:
        """The margin of the target, and the score at a target that much higher and that much lower."""
        size, q = effective_size(self._counts, _TARGET.share, _TARGET.trials, tail)
        half = np.fmin(q * np.sqrt(self._target * (1 - self._target) / size), 1.0)
        strict, lenient = self._best(self._target + np.outer(half, [1, -1]))[0].T
        return half, strict, lenient

    def _best(self, targets: Array) -> Array:
        """The scores and the cuts, shaped (2, slices, targets). A slice needs both classes."""
        found = np.full((2, *targets.shape), np.nan)
        for place, (held, others) in enumerate(self._ordered):
            if held.total and others.total:
                found[:, place] = self._reading.best(held, others, targets[place])
        return found

    def _counted(self, slope: Array | None) -> RowTotals:
        score, all_held, cut, slices = self._score, self._held, self._cut, self.layout.slices

        def statistics(rows: slice | Array) -> _Counts:
            held, over = all_held[rows], score[rows] > slices[rows].at(cut)
            under = held & ~over
            traded = 0.0 if slope is None else under * slices[rows].at(slope)
            return _Counts(held, under, ~(over | held), over & ~held, traded)

        return RowTotals(statistics, self.layout)
