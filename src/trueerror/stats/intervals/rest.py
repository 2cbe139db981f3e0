"""The gap between each slice and all the others, from the slices' own intervals. It takes no pass over the rows."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from trueerror.stats.arrays import Array
from trueerror.stats.intervals.paired import Gap, from_limits


class Parts(NamedTuple):
    """Each slice's score, and how it counts in the rest of another. A slice of weight 0 is in none."""

    value: Array
    # How far its interval reaches down and up, shaped (2, slices).
    margins: Array
    # Its standard error, roughly, and how far it is expected to lie above the truth.
    error: Array
    bias: Array
    weight: Array
    units: Array


def of_others(values: Array) -> Array:
    """For each place along the last axis, the sum of all the others. Subtracting from the total would lose digits."""
    before, after = np.zeros((2, *values.shape))
    before[..., 1:] = np.cumsum(values[..., :-1], axis=-1)
    after[..., :-1] = np.cumsum(values[..., :0:-1], axis=-1)[..., ::-1]
    return before + after


def gaps_to_rest(parts: Parts, whole: Array | None, tail: float, *, independent: bool) -> tuple[Gap, Array]:
    """The gaps, and the rests: the weighted means of the other slices' scores.

    ``whole`` is the margins of the score on all the rows, where that is the weighted mean of the slices'.
    Unless the slices are ``independent``, margins add up, as they would at the worst correlation.
    """
    value, weight, z = parts.value, parts.weight, ndtri(tail)
    counts, mass = weight > 0, of_others(weight)

    def mean(values: Array) -> Array:
        return of_others(np.where(counts, weight * values, 0.0)) / mass

    def in_squares(margins: Array) -> Array:
        return np.sqrt(of_others(np.where(counts, weight * margins, 0.0) ** 2)) / mass

    rest, centred = mean(value), value - np.average(value[counts], weights=weight[counts])
    # Other rows would fall into the slices in other shares.
    mix = z * np.sqrt(
        np.maximum(mean(centred**2) - mean(centred) ** 2, 0.0) / of_others(counts * parts.units)
    )
    if independent:
        # A sum of many lopsided errors is symmetric, so their short sides alone would understate it.
        margins = np.hypot(np.maximum(in_squares(parts.margins), z * in_squares(parts.error)), mix)
    else:
        margins = mean(parts.margins) + mix
    margins = (margins + np.abs(mean(parts.bias)))[::-1]
    margins = np.hypot(parts.margins, margins) if independent else parts.margins + margins
    if whole is not None:
        # Tiny slices have huge margins, but together they are no less sure than the whole allows.
        others, reach = mass / weight.sum(), whole[::-1]
        through_whole = (
            np.hypot(parts.margins, reach / others) if independent else (parts.margins + reach) / others
        )
        margins = np.fmin(margins, through_whole)
    gap = value - rest
    return from_limits(gap, gap - margins[0], gap + margins[1], tail, "mover"), rest
