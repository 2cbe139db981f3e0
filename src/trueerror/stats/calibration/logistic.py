"""A logistic fit of the outcome on the log odds of the risk, with each unit left out in one Newton step.

A Newton step is a weighted least-squares fit, which is a formula over sums. So once the fit has converged,
those sums give the jackknife without fitting again.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from trueerror.stats.arrays import Array
from trueerror.stats.bins import Bins
from trueerror.stats.layout import Layout
from trueerror.stats.totals import RowTotals

# Risks of exactly 0 and 1 count as this far from them, which keeps their log odds finite.
LEAST_RISK = 1e-12
_MOST_STEPS = 200
# The sums take one more step, which squares what is left of the error.
_CLOSE = 1e-6
# The exponential of more than this overflows.
_MOST_LOG_ODDS = 700.0


class LeastSquares(NamedTuple):
    """A row's weight w, and its products with the log odds x and the working response z."""

    w: Array
    wz: Array
    wx: Array
    wxx: Array
    wxz: Array


def intercept(sums: LeastSquares) -> Array:
    """With the slope held at 1."""
    return (sums.wz - sums.wx) / sums.w


def slope(sums: LeastSquares) -> Array:
    return (sums.w * sums.wxz - sums.wx * sums.wz) / (sums.w * sums.wxx - sums.wx**2)


def recalibration(risk: Array, happened: Array, layout: Layout, *, free_slope: bool) -> RowTotals:
    """The sums at each slice's fit. They are NaN where the likelihood has no maximum."""
    risk = risk.clip(LEAST_RISK, 1 - LEAST_RISK)
    x, slices = np.log(risk / (1 - risk)), layout.slices
    mass = layout.sum(1.0)
    rate, centre = (layout.sum(values) / mass for values in (happened, x))
    if free_slope:
        x -= slices.at(centre)
    lowest, highest = _ranges(x, happened, slices)
    exists = (lowest < highest[::-1]).all(0) if free_slope else np.isfinite(lowest).all(0)
    base = np.log(rate / (1 - rate))
    start = np.array([base, 0 * base] if free_slope else [base - centre, 0 * base + 1])
    line = _fit(x, happened, layout, np.where(exists, start, np.nan), free_slope)

    def statistics(rows: slice | Array) -> LeastSquares:
        return _of_rows(x[rows], happened[rows], slices[rows].at(line))[0]

    return RowTotals(statistics, layout)


def _ranges(x: Array, happened: Array, slices: Bins) -> tuple[Array, Array]:
    """The lowest and the highest value of each outcome in each slice, shaped (2, slices)."""
    cells = happened * np.intp(slices.count) + (0 if slices.codes is None else slices.codes)
    lowest, highest = np.full(2 * slices.count, np.inf), np.full(2 * slices.count, -np.inf)
    np.minimum.at(lowest, cells, x)
    np.maximum.at(highest, cells, x)
    return lowest.reshape(2, -1), highest.reshape(2, -1)


def _of_rows(x: Array, happened: Array, line: Array) -> tuple[LeastSquares, Array]:
    """Each row's statistics about the line, and the probability that the line gives to its outcome."""
    fitted, sign = line[0] + line[1] * x, 2.0 * happened - 1
    against = np.exp(np.minimum(-sign * fitted, _MOST_LOG_ODDS))
    right = 1 / (1 + against)
    wrong = against * right
    w = right * wrong
    wx, wz = w * x, w * fitted + sign * wrong
    return LeastSquares(w, wz, wx, wx * x, wz * x), right


def _fit(x: Array, happened: Array, layout: Layout, line: Array, free_slope: bool) -> Array:
    """Newton's method in all slices at once, halving any step that lowers the likelihood."""
    kept, best, moving = line, np.full(line.shape[1], -np.inf), np.isfinite(line[0])
    for _ in range(_MOST_STEPS):
        if not moving.any():
            break
        total = np.zeros((6, line.shape[1]))
        for rows, block in layout.blocks:
            statistics, right = _of_rows(x[rows], happened[rows], block.slices.at(line))
            total += [block.sum(own) for own in (*statistics, np.log(right))]
        sums, likelihood = LeastSquares(*total[:5]), total[5]
        steep = slope(sums) if free_slope else line[1]
        newton = np.array([(sums.wz - steep * sums.wx) / sums.w, steep])
        rose = (likelihood >= best - 1e-12 * np.abs(best)) & np.isfinite(newton[0])
        arrived = rose & (np.abs(newton - line) <= _CLOSE * (1 + np.abs(line))).all(0)
        kept, best = np.where(rose, line, kept), np.where(rose, likelihood, best)
        line = np.where(moving, np.where(rose, newton, (kept + line) / 2), line)
        moving &= ~arrived
    return np.where(moving, np.nan, line)
