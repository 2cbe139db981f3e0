"""One model's rows, and the tallies that reduce them to totals."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from trueerror.data.rows import Rows
from trueerror.stats.arrays import Array
from trueerror.stats.layout import Layout
from trueerror.stats.means import MeanTotals
from trueerror.stats.totals import RowTotals, Statistics, Totals

Kept = TypeVar("Kept")


@dataclass(frozen=True)
class Sample:
    """One model's rows. Metrics that share a tally share its totals, so the rows are tallied once."""

    rows: Rows
    layout: Layout
    # Whether leave-one-out values must keep the order of the rows, to be paired with another model's.
    aligned: bool = False
    _kept: dict[Hashable, Any] = field(default_factory=dict, init=False)

    def once(self, work: Callable[[Sample], Kept]) -> Kept:
        if work not in self._kept:
            self._kept[work] = work(self)
        return self._kept[work]

    def totals(self, tally: Tally) -> Any:
        return self.once(tally)

    def each_part(self, work: Callable[[Sample], Kept]) -> Iterable[Kept]:
        """What ``work`` makes of each part of the rows. Rows in memory are one part."""
        return [work(self)]

    def take(self, rows: slice | Array) -> Sample:
        return Sample(self.rows[rows], self.layout.take(rows))


Tally = Callable[[Sample], Totals]


@dataclass(frozen=True, eq=False)
class RowTally:
    """A tally in which each row's statistics depend on that row alone, so that the parts of a table add up."""

    of: Callable[[Sample], RowTotals]

    def __call__(self, sample: Sample) -> RowTotals:
        return self.of(sample)


def summed(statistics: Callable[[Rows], Statistics]) -> RowTally:
    """The tally that adds up these statistics of each row."""

    def tally(sample: Sample) -> RowTotals:
        rows = sample.rows
        return RowTotals(lambda block: statistics(rows[block]), sample.layout)

    return RowTally(tally)


def averaged(loss: Callable[[Rows], Array]) -> RowTally:
    """The tally of a metric that is the mean of a loss."""

    def tally(sample: Sample) -> MeanTotals:
        rows = sample.rows
        return MeanTotals(lambda block: loss(rows[block]), sample.layout)

    return RowTally(tally)
