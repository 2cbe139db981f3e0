"""The tally of a metric that is the mean of a loss."""

from __future__ import annotations

from collections.abc import Callable

from trueerror.data.rows import Array, Rows
from trueerror.metrics.metric import Sample, Tally
from trueerror.stats.means import MeanTotals


def averaged(loss: Callable[[Rows], Array]) -> Tally:
    def tally(sample: Sample) -> MeanTotals:
        rows = sample.rows
        return MeanTotals(lambda block: loss(rows[block]), sample.layout)

    return tally
