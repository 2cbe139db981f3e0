"""Statistics summed over rows, and any formula of those sums with each unit left out."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from trueerror.stats.arrays import Array
from trueerror.stats.bins import Bins
from trueerror.stats.cached import cached
from trueerror.stats.jackknife import Block, Jackknife, Spread
from trueerror.stats.layout import Layout

# A named tuple with one array per statistic: of rows, of groups or of slices.
Statistics = Any
Formula = Callable[[Statistics], Array]


class Totals(ABC):
    """One model's rows, reduced to what a family of formulas needs."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self._spreads: dict[tuple[Any, bool | None], list[Spread]] = {}

    @abstractmethod
    def value(self, formula: Any) -> Array: ...

    @abstractmethod
    def without_rows(self, formula: Any) -> Iterator[Block]: ...

    @abstractmethod
    def without_groups(self, formula: Any) -> Iterator[Block]: ...

    def scale(self, value: Array) -> Array:
        """The size of the numbers behind a score, against which a shift can be mere rounding."""
        return np.ones_like(value)

    def spread(self, formula: Any) -> Spread:
        """The score's uncertainty, given how the rows depend on each other."""
        known = self._spreads.setdefault((formula, None), [])
        if not known:
            known.append(self.layout.design.spread(self, formula))
        return known[0]

    def by_row(self, formula: Any) -> Jackknife:
        return self._jackknife(formula, grouped=False)

    def by_unit(self, formula: Any) -> Jackknife:
        """Leaves out whole groups, or rows where there are no groups."""
        return self._jackknife(formula, grouped=self.layout.groups is not None)

    def _jackknife(self, formula: Any, grouped: bool) -> Jackknife:
        value = self.value(formula)
        blocks = partial(self.without_groups if grouped else self.without_rows, formula)
        return Jackknife(value, blocks, self.scale(value), self._spreads.setdefault((formula, grouped), []))


class RowTotals(Totals):
    """Sums of a few statistics that every row has. ``statistics`` gives them for a range of rows."""

    def __init__(self, statistics: Callable[[slice], Statistics], layout: Layout) -> None:
        super().__init__(layout)
        self.statistics = statistics

    @cached
    def by_group(self) -> Statistics:
        return self.sums(grouped=True)

    @cached
    def total(self) -> Statistics:
        if self.layout.groups is None:
            return self.sums(grouped=False)
        return self.by_group._make(map(self.layout.group_slices.sum, self.by_group))

    def value(self, formula: Formula) -> Array:
        return formula(self.total)

    def scale(self, value: Array) -> Array:
        return np.abs(value)

    def without_rows(self, formula: Formula) -> Iterator[Block]:
        value = self.value(formula)
        for rows, block in self.layout.distinct_blocks:
            own = self.statistics(rows)
            if block.weights is not None:
                own = [statistic * block.weights for statistic in own]
            yield Block(self._shifts(formula, value, own, block.slices), block.slices, block.counts)

    def without_groups(self, formula: Formula) -> Iterator[Block]:
        slices = self.layout.group_slices
        yield Block(self._shifts(formula, self.value(formula), self.by_group, slices), slices)

    def _shifts(self, formula: Formula, value: Array, own: Statistics, slices: Bins) -> Array:
        rest = self.total._make(
            [slices.at(total) - part for total, part in zip(self.total, own, strict=True)]
        )
        return formula(rest) - slices.at(value)

    def sums(self, grouped: bool) -> Statistics:
        sums: dict[int, Any] = defaultdict(float)
        for rows, block in self.layout.blocks:
            statistics = self.statistics(rows)
            for place, own in enumerate(statistics):
                if isinstance(own, np.ndarray):
                    sums[place] += block.sum(own, grouped)
        # A statistic that is the same number in every row needs no pass over them.
        return statistics._make(
            [
                sums[place] if place in sums else self.layout.sum(own, grouped)
                for place, own in enumerate(statistics)
            ]
        )
