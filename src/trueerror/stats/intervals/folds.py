"""Means over folds, which share their training rows and so vary less than they should.

Folds run along the last axis, and a fold whose score is undefined is NaN.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from trueerror.stats.arrays import Array
from trueerror.stats.intervals.paired import Gap

METHOD = "nadeau_bengio"


class Overlap(NamedTuple):
    """Validation rows for each training row, and the degrees of freedom: 1/(k - 1) and k - 1 for k folds."""

    ratio: float
    df: int

    @classmethod
    def of(cls, training: Array, validation: Array, repeats: int) -> Overlap:
        """From each fold's rows. Repeats reuse the rows, so they add no degrees of freedom."""
        ratio, spare = float(validation.sum() / training.sum()), len(training) - 1
        return cls(ratio, spare if repeats == 1 else min(spare, max(1, round(1 / ratio))))


def _moments(values: Array) -> tuple[Array, Array, Array]:
    """The count, mean and variance of the defined folds. One fold alone has no mean worth the name."""
    defined = ~np.isnan(values)
    count = defined.sum(axis=-1)
    count = np.where(count > 1, count, np.nan)
    mean = np.where(defined, values, 0).sum(axis=-1) / count
    variance = (np.where(defined, values - mean[..., None], 0) ** 2).sum(axis=-1) / (count - 1)
    # Folds that agree but for rounding have no spread.
    return count, mean, np.where(variance <= 1e-28 * mean**2, 0.0, variance)


def corrected_mean(values: Array, overlap: Overlap, tail: float, least_margin: Array | float = 0.0) -> Gap:
    """The mean, with Nadeau and Bengio's interval and its test against zero.

    ``least_margin`` is the interval's half-width where the folds all agree, which is no proof.
    """
    count, mean, variance = _moments(values)
    df = np.minimum(overlap.df, count - 1)
    critical = stdtrit(df, tail)
    error = np.where(variance == 0, least_margin / critical, np.sqrt(variance * (1 / count + overlap.ratio)))
    with np.errstate(divide="ignore", invalid="ignore"):
        p_value = np.where(mean == 0, 1.0, 2 * stdtr(df, -np.abs(mean) / error))
    return Gap(mean, mean - critical * error, mean + critical * error, p_value, error, METHOD, df)


def training_mean(values: Array, overlap: Overlap, tail: float) -> tuple[Array, Array]:
    """The mean of training scores and its margin. Each leaves a fold out, so together they are a jackknife."""
    count, mean, variance = _moments(values)
    return mean, stdtrit(np.minimum(overlap.df, count - 1), tail) * np.sqrt(variance / overlap.ratio)


def pooled_widening(folds: int, overlap: Overlap) -> float:
    """How much wider than for independent rows the interval of one repeat's pooled predictions must be."""
    return float(np.sqrt(1 + folds * overlap.ratio))
