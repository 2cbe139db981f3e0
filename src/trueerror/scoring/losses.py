"""The tally of a metric that is the mean of a loss."""

from __future__ import annotations

from collections.abc import Callable

from trueerror.data.rows import Rows
from trueerror.scoring.metric import Sample, Tally
from trueerror.stats.arrays import Array
from trueerror.stats.means import MeanTotals


def averaged(loss: Callable[[Rows], Array]) -> Tally:
    def tally(sample: Sample) -> MeanTotals:
        rows = sample.rows
        return MeanTotals(lambda block: loss(rows[block]), sample.layout)

    return tally
