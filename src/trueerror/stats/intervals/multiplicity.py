"""Allowing for many comparisons at once."""

from __future__ import annotations

import numpy as np

from trueerror.stats.arrays import Array


def holm(p_values: Array) -> Array:
    """Holm's adjusted p-values over the first axis. An undefined test is not counted."""
    order = np.argsort(p_values, axis=0)
    ordered = np.take_along_axis(p_values, order, 0)
    remaining = np.isfinite(ordered)[::-1].cumsum(0)[::-1]
    adjusted = np.empty_like(p_values)
    np.put_along_axis(adjusted, order, np.minimum(np.maximum.accumulate(ordered * remaining), 1.0), 0)
    return adjusted
