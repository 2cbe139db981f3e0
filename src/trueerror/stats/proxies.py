"""Scores on which the jackknife fails, because they rest on a quantile or on a gap that may be zero."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator

from trueerror.stats.intervals.rules import Limits
from trueerror.stats.jackknife import Block
from trueerror.stats.totals import Formula, RowTotals, Totals


class ProxyTotals(Totals):
    """It has an interval of its own, and the leave-one-out values of a smooth score that moves as it does."""

    @property
    @abstractmethod
    def proxy(self) -> tuple[RowTotals, Formula]: ...

    @abstractmethod
    def limits(self, tail: float) -> Limits: ...

    def without_rows(self, formula: None) -> Iterator[Block]:
        totals, smooth = self.proxy
        return totals.without_rows(smooth)

    def without_groups(self, formula: None) -> Iterator[Block]:
        totals, smooth = self.proxy
        return totals.without_groups(smooth)
