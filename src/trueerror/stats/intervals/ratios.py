"""Intervals for a ratio of two sums or two shares, and for a coefficient."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from trueerror.stats.arrays import Array
from trueerror.stats.intervals.proportions import agresti_coull, clopper_pearson, wilson
from trueerror.stats.intervals.rules import Limits, Proportion, effective_size
from trueerror.stats.totals import Formula, RowTotals, Statistics

# Wilson's limit is too bold on the side of a count as small as this.
_FEW = 3.5


def symmetric(totals: RowTotals, formula: Formula, tail: float) -> Limits:
    value, spread = totals.value(formula), totals.spread(formula)
    unknown = spread.blind | (spread.variance == 0)
    half = np.where(unknown, np.inf, spread.critical(tail) * np.sqrt(spread.variance))
    return Limits(value - half, value + half, "jackknife", totals.layout.units)


class Events(NamedTuple):
    observed: Array
    expected: Array
    rows: Array | float = 1.0


def over_expected(sums: Events) -> Array:
    return sums.observed / sums.expected


def _log_over_expected(sums: Events) -> Array:
    return np.log(over_expected(sums))


_EVENT_RATE = Proportion(lambda n: n.observed, lambda n: n.rows)


def event_ratio(totals: RowTotals, formula: Formula, tail: float) -> Limits:
    """The jackknife on the log scale or, where one unit holds all of an outcome, the event rate's limits."""
    layout, total, spread = totals.layout, totals.total, totals.spread(_log_over_expected)
    value, risk = totals.value(formula), total.expected / total.rows
    factor = np.exp(spread.critical(tail) * np.sqrt(spread.variance))
    low, high = value / factor, np.minimum(value * factor, 1 / risk)
    few = spread.blind | (spread.variance == 0) | (total.rows - total.observed < 1.5)
    if layout.groups is not None:
        few |= layout.group_slices.sum(totals.by_group.observed < totals.by_group.rows * (1 - 1e-12)) < 2
    if few.any():
        size, q = effective_size(totals, _EVENT_RATE.share, _EVENT_RATE.trials, tail)
        low, high = np.where(few, agresti_coull(total.observed / total.rows, size, q) / risk, [low, high])
    return Limits(low, high, "log_jackknife", layout.units)


def correlation(totals: RowTotals, first: Formula, second: Formula) -> Array:
    """Of two scores of the same rows."""
    a, b, both = (totals.spread(f).variance for f in (first, second, lambda n: first(n) + second(n)))
    return np.where((a > 0) & (b > 0), np.clip((both - a - b) / (2 * np.sqrt(a * b)), -1.0, 1.0), 0.0)


class _Share(NamedTuple):
    value: Array
    low: Array
    high: Array
    size: Array


@dataclass(frozen=True)
class ShareRatio:
    """Fieller's limits for a ratio of shares of different rows, from each share's own (Donner and Zou)."""

    above: Proportion
    below: Proportion
    # A rising or falling map from the ratio to the score.
    then: Callable[[Array], Array] = np.asarray

    def score(self, sums: Statistics) -> Array:
        return self.then(self.above.share(sums) / self.below.share(sums))

    def __call__(self, totals: RowTotals, _: Formula, tail: float) -> Limits:
        a, b = (_share(totals, own, tail) for own in (self.above, self.below))
        # Shares of different rows move together only through their groups.
        independent = totals.layout.design.is_independent
        r = 0.0 if independent else np.minimum(correlation(totals, self.above.share, self.below.share), 0.5)
        ends = self.then(_least_ratio(a, b, r)), self.then(1 / _least_ratio(b, a, r))
        return Limits(np.minimum(*ends), np.maximum(*ends), "mover_ratio", np.minimum(a.size, b.size))


def _share(totals: RowTotals, share: Proportion, tail: float) -> _Share:
    size, q = effective_size(totals, share.share, share.trials, tail)
    p = np.clip(totals.value(share.share), 0.0, 1.0)
    low, high = np.where(
        [p * size < _FEW, (1 - p) * size < _FEW], clopper_pearson(p, size, q), wilson(p, size, q)
    )
    return _Share(p, low, high, size)


def _least_ratio(a: _Share, b: _Share, r: Array | float) -> Array:
    middle = a.value * b.value - r * (a.value - a.low) * (b.high - b.value)
    first, last = b.high * (2 * b.value - b.high), a.low * (2 * a.value - a.low)
    return np.where(last > 0, last / (middle + np.sqrt(np.maximum(middle**2 - first * last, 0.0))), 0.0)
