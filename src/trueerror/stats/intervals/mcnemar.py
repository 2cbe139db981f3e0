"""McNemar's tests for two shares of the same independent trials, with Tango's score interval."""

from __future__ import annotations

import math

import numpy as np
from scipy.special import betainc, ndtr, ndtri

from trueerror.stats.arrays import Array
from trueerror.stats.intervals.paired import Gap
from trueerror.stats.roots import crossing

METHODS = ("mcnemar_exact", "mcnemar_midp", "mcnemar_chi2")


def mcnemar(only_a: Array, only_b: Array, trials: Array, tail: float, method: str) -> Gap:
    """``only_a`` counts the trials at which the first succeeds and the second fails."""
    gap, z = (only_a - only_b) / trials, float(ndtri(tail))
    p_value = np.where(only_a == only_b, 1.0, np.minimum(_p_value(only_a, only_b, method), 1.0))
    low, high = np.vectorize(_tango, otypes=[float, float])(only_a, only_b, trials, z)
    # Tango's interval inverts the chi-squared test. Where another test disagrees with it, the limit
    # nearest zero follows the test.
    disagrees = (p_value < 2 * (1 - tail)) != ((low > 0) | (high < 0))
    near = gap * (1 + z / ndtri(p_value / 2))
    low, high = np.where(disagrees & (gap > 0), near, low), np.where(disagrees & (gap < 0), near, high)
    error = np.sqrt(only_a + only_b - trials * gap * gap) / trials
    return Gap(gap, low, high, p_value, error, method)


def _p_value(only_a: Array, only_b: Array, method: str) -> Array:
    differ, fewer = only_a + only_b, np.minimum(only_a, only_b)
    if method == "mcnemar_chi2":
        return 2 * ndtr(-np.abs(only_a - only_b) / np.sqrt(differ))
    at_most = betainc(differ - fewer, fewer + 1, 0.5)
    if method == "mcnemar_exact":
        return 2 * at_most
    return at_most + np.where(fewer > 0, betainc(differ - fewer + 1, fewer, 0.5), 0.0)


def _tango(only_a: float, only_b: float, trials: float, z: float) -> tuple[float, float]:
    """The least and the greatest gap that the score test does not reject."""
    if trials == 0:
        return math.nan, math.nan

    def rejected(gap: float) -> bool:
        linear = (2 * trials - only_a + only_b) * gap - only_a - only_b
        root = math.sqrt(max(linear * linear + 8 * trials * only_b * gap * (1 - gap), 0.0))
        variance = trials * ((root - linear) / (2 * trials) + gap * (1 - gap))
        return (only_a - only_b - trials * gap) ** 2 > z * z * variance

    seen = (only_a - only_b) / trials
    return crossing(rejected, seen, -1.0), crossing(rejected, seen, 1.0)
