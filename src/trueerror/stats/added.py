"""A sum of variances that each have their own degrees of freedom, by Cochran and Cox's rule."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from trueerror.stats.arrays import Array

# Enough to find a p-value to about ten digits, however small it is.
_HALVINGS = 44
# The inverse of the t distribution is unreliable further out than this.
_LEAST_TAIL = 1e-100


class Part(NamedTuple):
    """One source of variance in an estimate. The arrays of several parts broadcast together."""

    variance: Array
    df: Array


def _shares(parts: Sequence[Part]) -> tuple[Array, Array]:
    """Each part's share of the variance and its degrees of freedom, along a first axis."""
    both = np.array(np.broadcast_arrays(*(array for part in parts for array in part)), dtype=float)
    variances, df = both[::2], both[1::2]
    # With no variance at all, the part with the most degrees of freedom stands for the rest.
    variances = np.where(variances.sum(0) == 0, df == df.max(0), variances)
    return variances / variances.sum(0), df


def _mean_critical(shares: Array, df: Array, tail: float | Array) -> Array:
    return np.asarray(np.where(shares == 0, 0.0, shares * stdtrit(df, tail)).sum(0))


def total_variance(parts: Sequence[Part]) -> Array:
    return np.asarray(sum(part.variance for part in parts))


def fewest_df(parts: Sequence[Part]) -> Array:
    shares, df = _shares(parts)
    return np.asarray(np.where(shares == 0, np.inf, df).min(0))


def added_critical(parts: Sequence[Part], tail: float) -> Array:
    """The mean of the parts' critical values, weighted by their variances."""
    return _mean_critical(*_shares(parts), tail)


def added_p_value(parts: Sequence[Part], t: Array) -> Array:
    """One minus the level at which an interval reaches ``t`` standard errors, so that test and interval agree."""
    if len(parts) == 1:
        return np.asarray(2 * stdtr(parts[0].df, -t))
    shares, df = _shares([*parts, Part(np.zeros_like(t), np.zeros_like(t))])
    shares, df = shares[:-1], df[:-1]
    # The answer lies between those of the parts alone.
    alone = np.log(np.maximum(stdtr(df, -t), _LEAST_TAIL))
    low, high = np.where(shares == 0, np.inf, alone).min(0), np.where(shares == 0, -np.inf, alone).max(0)
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        reaches = -_mean_critical(shares, df, np.exp(middle)) > t
        low, high = np.where(reaches, middle, low), np.where(reaches, high, middle)
    return np.asarray(2 * np.exp(high))
