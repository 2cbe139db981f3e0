"""Quantiles of Student's t, quickly for many slices or windows at once."""

from __future__ import annotations

import numpy as np
from scipy.special import stdtrit

from trueerror.stats.arrays import Array

_MANY = 2000
# From so many degrees of freedom up, a polynomial of this degree in 1 / df gives the quantile to 13 digits.
_FEWEST_DF, _DEGREE = 10, 14


def t_quantile(df: Array, tail: float) -> Array:
    if np.size(df) < _MANY:
        return np.asarray(stdtrit(df, tail))
    curve = np.polynomial.Chebyshev.interpolate(lambda x: stdtrit(1 / x, tail), _DEGREE, [0, 1 / _FEWEST_DF])
    quantiles, others = curve(1 / np.fmax(df, _FEWEST_DF)), ~(df >= _FEWEST_DF)
    quantiles[others] = stdtrit(df[others], tail)
    return np.asarray(quantiles)
