"""Interval rules for scores of either sign: a mean error, and a correlation."""

from __future__ import annotations

import numpy as np
from scipy.special import ndtri

from trueerror.stats.intervals.rules import FEW_UNITS, Limits
from trueerror.stats.totals import Formula, RowTotals


def skewed_t(totals: RowTotals, formula: Formula, tail: float) -> Limits:
    """A t interval that reaches further on the side of the longer tail."""
    value, spread = totals.value(formula), totals.spread(formula)
    q, error = spread.critical(tail), np.sqrt(spread.variance)
    # The first term of the Cornish-Fisher expansion for a t statistic.
    stretch = spread.skew * (2 * ndtri(tail) ** 2 + 1) / 6
    unknown = spread.blind | ((spread.variance == 0) & (totals.layout.units < FEW_UNITS))
    low = np.where(unknown, -np.inf, value - (q - np.minimum(stretch, 0.0)) * error)
    high = np.where(unknown, np.inf, value + (q + np.maximum(stretch, 0.0)) * error)
    return Limits(low, high, "skewed_t", totals.layout.units, spread.df)


def fisher(totals: RowTotals, formula: Formula, tail: float) -> Limits:
    """The jackknife of a correlation, on Fisher's z scale."""
    value, spread, units = totals.value(formula), totals.spread(formula), totals.layout.units
    z, half = np.arctanh(value), spread.critical(tail) * np.sqrt(spread.variance) / (1 - value * value)
    # Units that all lie on one line leave room for a share of others that would run against it.
    room = 2 * (1 - (1 - tail) ** (1 / units))
    on_a_line = (np.abs(value) > 1 - 1e-12) | (spread.variance == 0)
    low, high = (np.where(on_a_line, value + side * room, np.tanh(z + side * half)) for side in (-1, 1))
    unknown = spread.blind | (units < 4)
    return Limits(np.where(unknown, -1.0, low), np.where(unknown, 1.0, high), "fisher_jackknife", units)
