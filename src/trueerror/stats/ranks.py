"""Scores that depend on the order of the rows.

After a sort, what each row adds to such a score is an ordinary statistic of that row.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from trueerror.data.rows import Array
from trueerror.stats.jackknife import Block, Jackknife
from trueerror.stats.ladder import Ladder
from trueerror.stats.layout import Key, Layout
from trueerror.stats.totals import RowTotals, Totals

# A group with more than this share of a class is left out by scoring the rest again. For smaller ones,
# the sum of what its rows add gives a standard error within about 1% of that.
LARGE_GROUP = 0.02
_RARE_CLASS = 20


class RankSums(NamedTuple):
    gain: Array
    positives: Array
    negatives: Array


@dataclass(frozen=True)
class RankFormula:
    """The score is ``total(ladder) / divisor(positives, negatives)``."""

    total: Callable[[Ladder], float]
    # By how much the total falls when one row of each kind is left out.
    gains: Callable[[Ladder], Array]
    divisor: Callable[[Array, Array], Array]
    # Whether the total runs over pairs of rows, which rows of one group then both claim.
    pairwise: bool

    def __call__(self, sums: RankSums) -> Array:
        return sums.gain / self.divisor(sums.positives, sums.negatives)


class Ranking(Totals):
    def has_rare_class(self) -> Array | bool:
        """Whether a class is so rare that the degrees of freedom, pooled over all classes, could miss it."""
        return False

    @abstractmethod
    def class_sizes(self, by_group: bool) -> tuple[Array, Array]:
        """How many independent positives and negatives there are: rows, or groups that hold any."""


class RankTotals(Ranking):
    """One score against two classes. With ``aligned``, blocks keep the rows' order, to pair with others."""

    def __init__(self, score: Array, positive: Array, layout: Layout, aligned: bool) -> None:
        super().__init__(layout)
        self.positive = positive
        self._sums: dict[RankFormula, RowTotals] = {}
        self._kinds: Array | None = None
        if not aligned and layout.slices.codes is None and layout.groups is None and layout.mass is None:
            self.ladders = [Ladder.of(score, positive)]
            return
        self.ladders, self._members = [], layout.slices.members()
        self._kinds = np.empty(score.size, dtype=np.min_scalar_type(-3 * score.size - layout.slices.count))
        self._first_kinds = [0]
        for rows in self._members:
            ladder, kinds = Ladder.with_kinds(score[rows], positive[rows])
            if layout.mass is not None:
                counts = None if layout.counts is None else layout.counts[rows]
                ladder = ladder.weighted(kinds, layout.mass[rows], counts)
            self._kinds[rows] = np.add(kinds, self._first_kinds[-1], dtype=self._kinds.dtype)
            self._first_kinds.append(self._first_kinds[-1] + ladder.mass.size)
            self.ladders.append(ladder)

    def value(self, formula: RankFormula) -> Array:
        return np.clip(self._row_totals(formula).value(formula), 0.0, 1.0)

    def without_rows(self, formula: RankFormula) -> Iterator[Block]:
        return self._row_totals(formula).without_rows(formula)

    def without_groups(self, formula: RankFormula) -> Iterator[Block]:
        totals, slices = self._row_totals(formula), self.layout.group_slices
        value, own = totals.value(formula), totals.by_group
        gain = own.gain - slices.at(value) * own.positives * own.negatives if formula.pairwise else own.gain
        positives, negatives = slices.at(totals.total.positives), slices.at(totals.total.negatives)
        rest = RankSums(
            slices.at(totals.total.gain) - gain, positives - own.positives, negatives - own.negatives
        )
        large = (own.positives > LARGE_GROUP * positives) | (own.negatives > LARGE_GROUP * negatives)
        for group in np.flatnonzero(large).tolist():
            ladder = self._ladder_without(group)
            rest.gain[group] = formula.total(ladder)
            rest.positives[group], rest.negatives[group] = ladder.class_totals
        yield Block(formula(rest) - slices.at(value), slices)

    def class_sizes(self, by_group: bool) -> tuple[Array, Array]:
        layout, classes = self.layout, (self.positive, ~self.positive)
        if by_group and layout.groups is not None:
            sizes = [layout.group_slices.sum(layout.groups.sum(rows) > 0) for rows in classes]
        else:
            sizes = [layout.effective_rows(rows) for rows in classes]
        return sizes[0], sizes[1]

    def within_classes(self, formula: RankFormula) -> Jackknife:
        """The jackknife taken within each class, whose variance is DeLong's for the AUC."""
        totals = self._row_totals(formula)
        _, positives, negatives = totals.total
        pooled = 1 - 1 / (positives + negatives)
        factors = [np.sqrt((1 - 1 / size) / pooled) for size in (positives, negatives)]

        def blocks() -> Iterator[Block]:
            for (rows, _), block in zip(totals.layout.blocks, totals.without_rows(formula), strict=True):
                factor = np.where(totals.statistics(rows).positives, *map(block.slices.at, factors))
                yield block._replace(shifts=block.shifts * factor)

        return replace(self.by_row(formula), blocks=blocks, known=[])

    def _row_totals(self, formula: RankFormula) -> RowTotals:
        if formula not in self._sums:
            gains = [formula.gains(ladder) for ladder in self.ladders]
            gain = gains[0] if len(gains) == 1 else np.concatenate(gains)
            totals = self._of_kinds(gain) if self._kinds is None else self._of_rows(gain, self._kinds)
            # Rows share their gains with each other, so the total is not the sum of the rows' own.
            totals.total = RankSums(*np.array([(formula.total(x), *x.class_totals) for x in self.ladders]).T)
            self._sums[formula] = totals
        return self._sums[formula]

    def _of_kinds(self, gain: Array) -> RowTotals:
        ladder = self.ladders[0]
        positive = np.zeros(gain.size, dtype=bool)
        positive[: ladder.rungs] = True
        layout = Layout(Key(gain.size), counts=ladder.mass)
        return RowTotals(lambda kinds: RankSums(gain[kinds], positive[kinds], ~positive[kinds]), layout)

    def _of_rows(self, gain: Array, kinds: Array) -> RowTotals:
        positive, own = self.positive, gain.take(kinds)
        return RowTotals(lambda rows: RankSums(own[rows], positive[rows], ~positive[rows]), self.layout)

    def _ladder_without(self, group: int) -> Ladder:
        assert self._kinds is not None
        rows, slices, mass = self._group_rows[group], self.layout.group_slices.codes, self.layout.mass
        place = 0 if slices is None else slices[group]
        ladder, kinds = self.ladders[place], self._kinds[rows] - self._first_kinds[place]
        taken = np.bincount(kinds, None if mass is None else mass[rows], ladder.mass.size)
        return replace(ladder, mass=ladder.mass - taken)

    @cached_property
    def _group_rows(self) -> list[slice | Array]:
        assert self.layout.groups is not None
        return self.layout.groups.members()


class AveragedRanks(Ranking):
    """The mean of several rankings, each over some of the rows. One that is undefined has no say."""

    def __init__(
        self, parts: Callable[[], Iterable[tuple[slice | Array, RankTotals]]], truth: Array, layout: Layout
    ) -> None:
        super().__init__(layout)
        self._parts, self._truth = parts, truth
        self._means: dict[RankFormula, tuple[Array, Array, Array]] = {}

    def value(self, formula: RankFormula) -> Array:
        return self._mean(formula)[0]

    def without_rows(self, formula: RankFormula) -> Iterator[Block]:
        shifts = self._mean(formula)[1]
        return (Block(shifts[rows], block.slices, block.counts) for rows, block in self.layout.blocks)

    def without_groups(self, formula: RankFormula) -> Iterator[Block]:
        yield Block(self._mean(formula)[2], self.layout.group_slices)

    def has_rare_class(self) -> Array:
        return (self._sizes(by_group=False) < _RARE_CLASS).any(0)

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

    def _mean(self, formula: RankFormula) -> tuple[Array, Array, Array]:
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
            shifts = np.concatenate([block.shifts for block in part.without_rows(formula)])
            by_row[rows] += np.where(part.layout.slices.at(defined), shifts, 0.0)
            if self.layout.groups is not None:
                by_group += np.where(group_slices.at(defined), next(part.without_groups(formula)).shifts, 0.0)
        if self.layout.groups is not None:
            by_group /= group_slices.at(parts)
        self._means[formula] = total / parts, by_row / slices.at(parts), by_group
        return self._means[formula]
