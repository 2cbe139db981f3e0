"""Which of two scores lies nearer an ideal value, such as a calibration slope of 1."""

from __future__ import annotations

import numpy as np

from trueerror.stats.arrays import Array
from trueerror.stats.intervals.paired import Gap, Side, combined


def distance_gap(gap: Gap, total: Gap) -> Gap:
    """|a| - |b| from the ``gap`` a - b and the ``total`` a + b, where both scores are counted from the ideal.

    It is the smaller of the two in size, with the sign of their product. So a verdict needs both signs to be
    clear (an intersection-union test), and holds even where the scores lie on opposite sides of the ideal.
    """

    def further(difference: Array, both: Array) -> Array:
        return np.sign(difference) * np.sign(both) * np.minimum(np.abs(difference), np.abs(both)) + 0.0

    corners = [further(d, t) for d in (gap.low, gap.high) for t in (total.low, total.high)]
    return Gap(
        further(gap.value, total.value),
        np.min(corners, axis=0),
        np.max(corners, axis=0),
        np.maximum(gap.p_value, total.p_value),
        np.where(total.p_value > gap.p_value, total.error, gap.error),
        gap.method,
    )


@np.errstate(all="ignore")
def with_distance(
    gap: Gap, a: Side, b: Side, ideal: float | None, tail: float, correlation: Array | float | None = None
) -> Gap:
    """The gap with its ``distance``, if there is an ideal. The three intervals imply the scores' correlation."""
    if ideal is None:
        return gap
    if correlation is None:
        u, v, w = a.high - a.low, b.high - b.low, gap.high - gap.low
        correlation = np.clip(np.nan_to_num((u * u + v * v - w * w) / (2 * u * v), nan=1.0), -1.0, 1.0)
    mirrored = Side(2 * ideal - b.value, 2 * ideal - b.high, 2 * ideal - b.low, b.support)
    return gap._replace(distance=distance_gap(gap, combined(a, mirrored, -correlation, tail)))
