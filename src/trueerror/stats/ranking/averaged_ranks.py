"""The mean of several rankings, as in the AUC of many classes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from trueerror.stats.arrays import Array
from trueerror.stats.jackknife import Block
from trueerror.stats.layout import Layout
from trueerror.stats.ranking.ranks import GainsByRow, RankFormula, RankTotals

_RARE_CLASS = 20


class _Mean(NamedTuple):
    value: Array
    row_shifts: Array
    group_shifts: Array


class AveragedRanks(RankTotals):
    """The mean of several rankings, each over some of the rows. One that is undefined has no say."""

    def __init__(
        self, parts: Callable[[], Iterable[tuple[slice | Array, GainsByRow]]], truth: Array, layout: Layout
    ) -> None:
        super().__init__(layout)
        self._parts, self._truth = parts, truth
        self._means: dict[RankFormula, _Mean] = {}

    def value(self, formula: RankFormula) -> Array:
        return self._mean(formula).value

    def without_rows(self, formula: RankFormula) -> Iterator[Block]:
        shifts = self._mean(formula).row_shifts
        return (Block(shifts[rows], block.slices, block.counts) for rows, block in self.layout.blocks)

    def without_groups(self, formula: RankFormula) -> Iterator[Block]:
        yield Block(self._mean(formula).group_shifts, self.layout.group_slices)

    def has_rare_class(self) -> Array:
        return self._sizes(by_group=False).min(0) < _RARE_CLASS

    def class_sizes(self, by_group: bool) -> tuple[Array, Array]:
        # The size of each of two equal classes whose score would be as uncertain as this mean.
        sizes = self._sizes(by_group)
        size = np.isfinite(sizes).sum(0) ** 2 / (1 / sizes).sum(0) / 2
        return size, size

    def _sizes(self, by_group: bool) -> Array:
        """The effective size of each class in each slice, or infinity where it is absent."""
        effective = self.layout.effective_groups if by_group else self.layout.effective_rows
        sizes = np.array([effective(self._truth == code) for code in np.unique(self._truth)])
        return np.where(sizes > 0, sizes, np.inf)

    def _mean(self, formula: RankFormula) -> _Mean:
        """The mean score, and its shifts by row and by group. One part is in memory at a time."""
        if formula in self._means:
            return self._means[formula]
        slices, group_slices = self.layout.slices, self.layout.group_slices
        total, parts = np.zeros((2, slices.count))
        by_row, by_group = np.zeros(slices.size), np.zeros(group_slices.size)
        for rows, part in self._parts():
            value = part.value(formula)
            defined = np.isfinite(value)
            total += np.where(defined, value, 0.0)
            parts += defined
            self._add_rows(by_row, rows, part, formula)
            if self.layout.groups is not None:
                by_group += np.where(group_slices.at(defined), next(part.without_groups(formula)).shifts, 0.0)
        if self.layout.groups is not None:
            by_group /= group_slices.at(parts)
        self._means[formula] = _Mean(total / parts, by_row / slices.at(parts), by_group)
        return self._means[formula]

    def _add_rows(self, by_row: Array, rows: slice | Array, part: GainsByRow, formula: RankFormula) -> None:
        shifts = np.concatenate([block.shifts for block in part.without_rows(formula)])
        by_row[rows] += np.where(part.layout.slices.at(np.isfinite(part.value(formula))), shifts, 0.0)


class WeightedRanks(AveragedRanks):
    """Each ranking counts by the rows of its ``classes``, so leaving a row out moves the weights too."""

    def __init__(
        self,
        parts: Callable[[], Iterable[tuple[slice | Array, GainsByRow]]],
        truth: Array,
        layout: Layout,
        classes: Sequence[Sequence[int]],
    ) -> None:
        super().__init__(parts, truth, layout)
        self._classes = classes

    def _mean(self, formula: RankFormula) -> _Mean:
        if formula in self._means:
            return self._means[formula]
        layout, slices, group_slices = self.layout, self.layout.slices, self.layout.group_slices
        # For each row: its shifts, its weight in all the rankings, and that times their scores.
        by_row, counted, scored = np.zeros((3, slices.size))
        by_group = np.zeros(group_slices.size)
        for (rows, part), classes in zip(self._parts(), self._classes, strict=True):
            value, shifts = part.value(formula), np.zeros(slices.size)
            own = layout.weigh(np.isin(self._truth, classes) & slices.at(np.isfinite(value)))
            weight = slices.sum(own)
            self._add_rows(shifts, rows, part, formula)
            by_row += shifts * slices.at(weight)
            counted += own
            scored += own * slices.at(np.nan_to_num(value))
            if layout.groups is not None:
                weights = group_slices.at(weight)
                by_group += np.where(weights > 0, next(part.without_groups(formula)).shifts * weights, 0.0)
        total = slices.sum(counted)
        mean = slices.sum(scored) / total
        reweighted = counted * slices.at(mean) - scored
        if layout.groups is not None:
            by_group = (by_group + layout.groups.sum(reweighted)) / group_slices.at(total)
        self._means[formula] = _Mean(mean, (by_row + reweighted) / slices.at(total), by_group)
        return self._means[formula]
