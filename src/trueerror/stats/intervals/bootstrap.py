"""A seeded bootstrap over units, for scores that are not sums and for those who must report one."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy.special import ndtr, stdtrit

from trueerror.stats.arrays import Array
from trueerror.stats.intervals.proportions import Bounds
from trueerror.stats.layout import Layout

# Enough resamples are drawn for this many to fall outside each limit, within bounds.
_OUTSIDE_EACH_LIMIT = 25
_FEWEST_RESAMPLES, _MOST_RESAMPLES = 1000, 20_000


def resample_count(tail: float) -> int:
    return int(np.clip(round(_OUTSIDE_EACH_LIMIT / (1 - tail)), _FEWEST_RESAMPLES, _MOST_RESAMPLES))


def replicates(score: Callable[[Array], float], layout: Layout, tail: float, seed: int) -> Array:
    """``score`` of each resample's row numbers, shaped (resamples, slices).

    The draws depend only on the seed and the slice's own rows, so models and slices can be set side by side.
    """
    everything, count = np.arange(layout.slices.size), resample_count(tail)
    columns = [
        list(map(score, layout.design.resamples(everything[rows], count, np.random.default_rng(seed))))
        for rows in layout.slices.members()
    ]
    return np.array(columns).T


def percentiles(values: Array, tail: float | Array) -> Bounds:
    """Limits from the resamples (the first axis) that gave a number. Each slice may have its own ``tail``."""
    ordered, last = np.sort(values, axis=0), np.maximum(np.isfinite(values).sum(0) - 1, 0)

    def at(place: Array) -> Array:
        under, over = (
            np.take_along_axis(ordered, f(place).astype(int)[None], 0)[0] for f in (np.floor, np.ceil)
        )
        return under + (over - under) * (place % 1)

    return at((1 - tail) * last), at(tail * last)


def expanded(tail: float, units: Array) -> Array:
    """Hesterberg's wider tail, which makes up for the percentile interval's narrowness with few units."""
    df = np.maximum(units - 1, 1.0)
    return ndtr(np.sqrt(units / df) * stdtrit(df, tail))
