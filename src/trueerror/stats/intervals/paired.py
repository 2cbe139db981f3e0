"""The gap between two scores on the same rows. Arrays here are shaped (pairs, slices)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from trueerror.stats.arrays import Array
from trueerror.stats.jackknife import Spread
from trueerror.stats.totals import Totals

# Below this many degrees of freedom, the interval is widened with the two scores' own.
FEW_DF = 10
# Or, where that is gradual, all the way at the first of these and not at all from the second.
_GRADUAL_DF = (2, 20)
# Two medians, or other scores with a proxy, move together less than their proxies do.
_MOST_PROXY_CORRELATION = 0.9
# A gap this small, relative to the score, is rounding.
_ROUNDING = 1e-14


class Side(NamedTuple):
    """One score of each pair."""

    value: Array
    low: Array
    high: Array
    support: Array


class Gap(NamedTuple):
    """The first score minus the second. ``error`` is its standard error."""

    value: Array
    low: Array
    high: Array
    p_value: Array
    error: Array
    method: str
    df: Array | None = None
    # Where only the allowance for unseen failures leaves it undecided: how many times the rows would settle it.
    growth_needed: Array | None = None
    # Where the best score is an ideal value: the gap in the two distances from it.
    distance: Gap | None = None

    @property
    def judged(self) -> Gap:
        """The gap that a verdict is about."""
        return self if self.distance is None else self.distance


class Pairs(NamedTuple):
    """Every score's totals, and the positions of the scores to subtract."""

    totals: Sequence[Totals]
    formula: Any
    first: Array
    second: Array

    def spread(self) -> Spread:
        return self.totals[0].layout.design.paired_spread(self.totals, self.formula, self.first, self.second)

    def correlation(self, spread: Spread) -> Array:
        """Of each pair's two scores, from their own variances and the ``spread`` of their gap."""
        variances = np.stack([own.spread(self.formula).variance for own in self.totals])
        a, b = variances[self.first], variances[self.second]
        correlation = (a + b - spread.variance) / (2 * np.sqrt(a) * np.sqrt(b))
        return np.where((a > 0) & (b > 0) & ~spread.blind, np.clip(correlation, -1.0, 1.0), 0.0)


def from_limits(gap: Array, low: Array, high: Array, tail: float, method: str) -> Gap:
    """A gap with the p-value that its interval implies, so that the two agree."""
    margin = np.maximum(np.where(gap > 0, gap - low, high - gap), 0.0)
    p_value = np.where(gap == 0, 1.0, 2 * ndtr(-ndtri(tail) * np.abs(gap) / margin))
    return Gap(gap, low, high, p_value, margin / ndtri(tail), method)


def combined(a: Side, b: Side, correlation: Array | float, tail: float) -> Gap:
    """The gap's interval from the two scores' own (the method of variance estimates recovery)."""

    def margin(u: Array, v: Array) -> Array:
        both = np.sqrt(np.maximum(u * u + v * v - 2 * correlation * u * v, 0.0))
        return np.where(np.isinf(u + v), np.inf, both)

    gap = a.value - b.value
    low = gap - margin(a.value - a.low, b.high - b.value)
    high = gap + margin(a.high - a.value, b.value - b.low)
    return from_limits(gap, low, high, tail, "mover")


def proxy_gap(a: Side, b: Side, pairs: Pairs, tail: float) -> Gap:
    return combined(a, b, np.minimum(pairs.correlation(pairs.spread()), _MOST_PROXY_CORRELATION), tail)


def normal_gap(gap: Array, spread: Spread, tail: float, method: str) -> Gap:
    """The textbook z interval and test."""
    half = np.where(spread.blind, np.inf, ndtri(tail) * np.sqrt(spread.variance))
    return from_limits(gap, gap - half, gap + half, tail, method)


def jackknife_gap(a: Side, b: Side, pairs: Pairs, tail: float, *, gradual: bool = False) -> Gap:
    """A t interval and test on the difference of the leave-one-out values.

    ``gradual`` is for scores whose own intervals can be far wider on one side, as that of an AUC near 1 is.
    """
    gap, spread = a.value - b.value, pairs.spread()
    gap = np.where(np.abs(gap) <= _ROUNDING * np.abs(a.value), 0.0, gap)
    error = np.sqrt(spread.variance)
    half, p_value = spread.critical(tail) * error, spread.p_value(gap)
    plain = Gap(gap, gap - half, gap + half, p_value, error, "paired_jackknife", spread.df)
    unmeasured = (spread.variance == 0) | spread.blind
    few = (spread.df < (_GRADUAL_DF[1] if gradual else FEW_DF)) | unmeasured
    if not few.any():
        return plain
    correlation = pairs.correlation(spread)
    wide = combined(a, b, correlation, tail)
    if gradual:
        share = np.interp(spread.df, _GRADUAL_DF, (1.0, 0.0))
        below, above = half + share * (_joint_margins(a, b, correlation) - half)
        wide = wide._replace(
            low=np.where(unmeasured, wide.low, gap - below), high=np.where(unmeasured, wide.high, gap + above)
        )
    return _widened(plain, wide, few, spread, np.minimum(a.support, b.support), alpha=2 * (1 - tail))


def _joint_margins(a: Side, b: Side, correlation: Array) -> Array:
    """How far down and up the gap moves as the two scores go round their joint confidence ellipse.

    For symmetric intervals this is ``combined``. For others, that lets one score fall far while the other rises,
    which scores that move together do not do.
    """
    lag, margins = np.arccos(correlation), np.zeros((2, *correlation.shape))
    for angle in np.linspace(0, 2 * np.pi, 64, endpoint=False):
        shifts = [
            x * np.where(x < 0, own.value - own.low, own.high - own.value)
            for own, x in ((a, np.cos(angle)), (b, np.cos(angle + lag)))
        ]
        margins = np.maximum(margins, [shifts[1] - shifts[0], shifts[0] - shifts[1]])
    return margins


def _widened(plain: Gap, wide: Gap, few: Array, spread: Spread, support: Array, alpha: float) -> Gap:
    """Where ``few`` units carry the gap, the t interval takes in the ``wide`` one from the two scores' own."""
    gap, low, high, constant = plain.value, plain.low, plain.high, spread.variance == 0
    # Where every unit agrees, the units that can carry evidence get a sign test.
    signs = np.where(gap == 0, 1.0, np.minimum(2.0 ** (1 - support), 1.0))
    p_value = np.where(constant, signs, plain.p_value)
    # After a significant result only the side away from zero widens, so that the test still agrees.
    won = (p_value < alpha) & ~constant
    low = np.where(few & ~(won & (gap > 0)), np.minimum(low, wide.low), low)
    high = np.where(few & ~(won & (gap < 0)), np.maximum(high, wide.high), high)
    unsure = constant & ((p_value >= alpha) | ((low <= 0) & (high >= 0)))
    low, high = np.where(unsure, np.minimum(low, 0.0), low), np.where(unsure, np.maximum(high, 0.0), high)
    p_value = np.where(unsure, np.fmax(np.maximum(p_value, alpha), wide.p_value), p_value)
    # Where the jackknife is blind, a win needs both the two intervals and enough units for a sign test.
    blind_p = np.maximum(wide.p_value, signs)
    reach = np.where(blind_p >= alpha, 0.0, np.nan)
    blind = [np.fmin(wide.low, reach), np.fmax(wide.high, reach), blind_p]
    low, high, p_value = np.where(spread.blind, blind, [low, high, p_value])
    return plain._replace(low=low, high=high, p_value=p_value)
