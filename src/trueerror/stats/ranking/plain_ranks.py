"""A ranking of rows that have no groups or weights and are paired with nothing.

Which row is which then does not matter, so the scores are sorted without their order, and read in
stretches that fit the processor's cache. That takes about nine bytes a row.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import accumulate, groupby, pairwise

import numpy as np

from trueerror.stats.arrays import Array
from trueerror.stats.bins import Bins, SortedBins
from trueerror.stats.cached import cached
from trueerror.stats.jackknife import Block, Jackknife
from trueerror.stats.layout import Layout
from trueerror.stats.ranking.ranks import OneRanking, RankFormula, RankSums, RowRanks, kind_blocks
from trueerror.stats.ranking.sorting import rank_keys
from trueerror.stats.ranking.steps import Cuts, Shape, Steps, scores_of_keys

STRETCH_ROWS = 131_072
# Up to this many rows the steps are kept for the next formula, and past it they are made again.
_MOST_KEPT_ROWS = 4_000_000


class PlainRanks(OneRanking):
    def __init__(self, score: Array, positive: Array, layout: Layout) -> None:
        super().__init__(positive, layout)
        self._score, order = score, layout.slices.order()
        slices = layout.slices if isinstance(order, slice) else SortedBins.of_sizes(layout.slices.sizes)
        keys, decode = rank_keys(score[order], positive[order])
        _sort_each(keys, slices)
        self._keys, self._decode, self._slices = keys, decode, slices
        self._kept: dict[int, Steps] = {}
        self._totals: dict[RankFormula, RankSums] = {}

    @cached
    def _starts(self) -> list[int]:
        return _borders(self._keys, self._slices)

    @cached
    def _shapes(self) -> list[Shape]:
        return [Shape.of(self._keys[a:b], self._slices[a:b]) for a, b in pairwise(self._starts)]

    @cached
    def _down_to(self) -> list[Array]:
        """The positives and the negatives of each slice, from the top to the end of each stretch."""
        return list(accumulate(shape.class_sums(shape.sizes) for shape in self._shapes))

    def total(self, formula: RankFormula) -> RankSums:
        if formula not in self._totals:
            total = sum(formula.total(self._steps(place)) for place in range(len(self._shapes)))
            self._totals[formula] = RankSums(np.asarray(total), *self._down_to[-1])
        return self._totals[formula]

    def without_rows(self, formula: RankFormula) -> Iterator[Block]:
        below = np.zeros_like(self._down_to[-1])
        for place in reversed(range(len(self._shapes))):
            steps = self._steps(place)
            gains = formula.gains(steps)
            yield from kind_blocks(formula, self.total(formula), below, gains, steps.shape, steps.mass)
            below += gains.upward

    without_groups = without_rows

    def cuts(self, most: int | None = None) -> Cuts:
        stride = 1 if most is None else 1 + sum(shape.slices.size for shape in self._shapes) // most
        parts = (
            self._steps(i).cuts(scores_of_keys(self._keys[a:], self._decode), stride)
            for i, a in enumerate(self._starts[:-1])
        )
        return Cuts(*map(np.concatenate, zip(*parts, strict=True)))

    def within_classes(self, formula: RankFormula) -> Jackknife:
        return RowRanks(self._score, self.positive, self.layout).within_classes(formula)

    def _steps(self, place: int) -> Steps:
        shape = self._shapes[place]
        steps = self._kept.get(place) or Steps(
            shape, shape.sizes.astype(float), self._down_to[-1], self._down_to[place - 1] if place else None
        )
        if self.positive.size <= _MOST_KEPT_ROWS:
            self._kept[place] = steps
        return steps


def one_ranking(score: Array, positive: Array, layout: Layout, aligned: bool) -> OneRanking:
    """Unless ``aligned``, the rows are never paired with another model's, and need not keep their order."""
    aligned = aligned or layout.design.reads_rows
    if not aligned and layout.groups is None and layout.mass is None:
        return PlainRanks(score, positive, layout)
    return RowRanks(score, positive, layout, aligned)


def _sort_each(keys: Array, slices: Bins) -> None:
    sizes, start = slices.sizes.astype(np.intp), 0
    # Slices of one size, such as a log's windows, are sorted in one call as the lines of a matrix.
    for size, alike in groupby(sizes[sizes > 0].tolist()):
        stop = start + size * len(list(alike))
        keys[start:stop].reshape(-1, size).sort()
        start = stop


def _borders(keys: Array, slices: Bins) -> list[int]:
    """Where the stretches start and the last ends. No stretch ends inside a tie."""
    borders, ends = [0], np.cumsum(slices.sizes).astype(np.intp)
    while (wanted := borders[-1] + max(STRETCH_ROWS, 8 * slices.count)) < keys.size:
        rest = keys[wanted : ends[np.searchsorted(ends, wanted, "right")]]
        borders.append(wanted + int(np.searchsorted(rest, rest[0] | 1, "right")))
    return borders if borders[-1] == keys.size else [*borders, keys.size]
