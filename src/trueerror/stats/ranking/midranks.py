"""Mid-ranks within slices, with weights."""

from __future__ import annotations

import numpy as np

from trueerror.stats.arrays import Array
from trueerror.stats.bins import Bins
from trueerror.stats.layout import Layout


class MidRanks:
    """Tied values share the middle of their stretch of the slice's mass."""

    def __init__(self, values: Array, layout: Layout) -> None:
        slices, order = layout.slices, np.argsort(values)
        if slices.codes is not None:
            order = order[slices[order].order()]
        ordered, codes = values[order], None if slices.codes is None else slices.codes[order]
        starts = np.concatenate([[True], ordered[1:] != ordered[:-1]])
        if codes is not None:
            starts[1:] |= codes[1:] != codes[:-1]
        places = np.empty(order.size, np.intp)
        places[order] = np.cumsum(starts) - 1
        count = int(np.count_nonzero(starts))
        self._ties = Bins(order.size, places, count)
        self._slices = Bins(count) if codes is None else Bins(count, codes[starts], slices.count)
        self._layout, self._mass = layout, self._slices.at(layout.sum(1.0))
        own = self._ties.sum(layout.weigh(1.0))
        # Each row's share of the slice under it, less a half, so that the mean is 0.
        self.centred = self._ties.at((self._slices.running(own) - own / 2) / self._mass - 0.5)

    def above(self, amounts: Array) -> Array:
        """For each row, what the rows that rank above it add to the slice's mean of ``amounts``. Ties count half."""
        own = self._ties.sum(self._layout.weigh(amounts))
        over = self._slices.at(self._slices.sum(own)) - self._slices.running(own)
        return self._ties.at((over + own / 2) / self._mass)
