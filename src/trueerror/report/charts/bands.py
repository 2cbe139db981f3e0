"""Pointwise bands for a saved curve, from the effective size of each class.

At a fixed point of one axis both classes are uncertain: one decides where the threshold falls, and the other
what that threshold finds. The two margins combine as the root of their squares.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from trueerror.results.records import Curve
from trueerror.stats.arrays import Array
from trueerror.stats.intervals.proportions import agresti_coull
from trueerror.stats.power import critical

_STEPS = 120
_TINY = 1e-12
_FEWEST_FOUND = 10


class Band(NamedTuple):
    x: Array
    y: Array
    low: Array
    high: Array


def share_limits(share: Array, size: Array | float, level: float) -> tuple[Array, Array]:
    return agresti_coull(share, np.asarray(size), critical(level))


def base_rate(curve: Curve) -> float:
    """The last point flags every row."""
    return curve.precision[-1] or 0.0


def _grid(corners: Array) -> Array:
    """Closer together near 0 and 1, where curves bend most, and holding the corners of a small curve."""
    even = (1 - np.cos(np.linspace(0.0, np.pi, _STEPS))) / 2
    return np.union1d(even, corners[:: 1 + corners.size // _STEPS])


def _limits(at: Array, x: Array, y: Array, x_size: float, y_size: float, level: float) -> tuple[Array, ...]:
    """The curve's ``y`` at these values of ``x``, with its lower and upper limit."""
    value = np.interp(at, x, y)
    own = share_limits(value, y_size, level)
    left, right = share_limits(at, x_size, level)
    # Before the first row of one class, the threshold may lie above every row of the other.
    shifted = np.where(left > 0, np.interp(left, x, y), 0.0), np.interp(right, x, y)
    down, up = (np.hypot(a - value, b - value) for a, b in zip(own, shifted, strict=True))
    return value, np.maximum(value - down, 0.0), np.minimum(value + up, 1.0)


def roc(curve: Curve, level: float) -> Band:
    """Limits of the true positive rate at each false positive rate. A curve saved without sizes has none."""
    fpr, tpr = np.array(curve.fpr), np.array(curve.tpr)
    if not curve.effective_positives or not curve.effective_negatives:
        return Band(fpr, tpr, tpr, tpr)
    at = _grid(fpr)
    return Band(at, *_limits(at, fpr, tpr, curve.effective_negatives, curve.effective_positives, level))


def precision_recall(curve: Curve, level: float) -> Band:
    """Limits of the precision at each recall. Its log odds are the base rate's, plus log(recall / fpr)."""
    fpr, tpr, rate = np.array(curve.fpr), np.array(curve.tpr), np.array(base_rate(curve))
    positives, negatives = curve.effective_positives, curve.effective_negatives
    if not positives or not negatives or not curve.effective_rows:
        precision = np.array(curve.precision[1:])
        return Band(tpr[1:], precision, precision, precision)
    # The first few rows found say next to nothing about precision.
    at = _grid(tpr)
    at = at[at >= min(_FEWEST_FOUND / positives, 0.1)]
    # Just short of each recall, so that the false alarms that follow it are not counted.
    alarms = _limits(at - _TINY, tpr, fpr, positives, negatives, level)
    value, most, least = (logit(rate) + np.log(at / np.maximum(x, _TINY)) for x in alarms)
    rare, common = (
        abs(logit(x.clip(_TINY, 1 - _TINY)) - logit(rate))
        for x in share_limits(rate, curve.effective_rows, level)
    )
    return Band(
        at,
        expit(value),
        expit(value - np.hypot(value - least, rare)),
        expit(value + np.hypot(most - value, common)),
    )
